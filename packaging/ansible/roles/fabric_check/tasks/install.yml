- name: Copy the package
  ansible.builtin.copy:
    src: "{{ fabric_check_package }}"
    dest: /var/cache/fabric-check/
    mode: "0644"
    directory_mode: "0755"

- name: Install the deb
  ansible.builtin.apt:
    deb: "/var/cache/fabric-check/{{ fabric_check_package | basename }}"
  when: fabric_check_package.endswith('.deb')

- name: Install the rpm
  ansible.builtin.dnf:
    name: "/var/cache/fabric-check/{{ fabric_check_package | basename }}"
    disable_gpg_check: true
  when: not fabric_check_package.endswith('.deb')
