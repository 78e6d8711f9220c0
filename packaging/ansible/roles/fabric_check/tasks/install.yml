- name: Copy the package
  ansible.builtin.copy:
    src: "{{ fabric_check_package }}"
    dest: /var/cache/fabric-check/
    mode: "0644"
    directory_mode: "0755"
  register: fabric_check_copy

- name: End a trial with --check here, since the later tasks need the package
  ansible.builtin.meta: end_play
  when: >-
    ansible_check_mode
    and ansible_play_hosts | map('extract', hostvars, 'fabric_check_copy') | select('changed') | list | length > 0

- name: Install the deb
  ansible.builtin.apt:
    deb: "/var/cache/fabric-check/{{ fabric_check_package | basename }}"
  when: fabric_check_package.endswith('.deb')

- name: Install the rpm
  ansible.builtin.dnf:
    name: "/var/cache/fabric-check/{{ fabric_check_package | basename }}"
    disable_gpg_check: true
  when: not fabric_check_package.endswith('.deb')
