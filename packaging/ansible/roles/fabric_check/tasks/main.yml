- name: Refuse variables that cannot be meant
  ansible.builtin.assert:
    that:
      - fabric_check_state in ['present', 'absent']
      - fabric_check_state == 'absent' or fabric_check_package != '' or fabric_check_settings != ''
    fail_msg: Set fabric_check_package, fabric_check_settings or fabric_check_state=absent.
    quiet: true
  run_once: true

- name: Install the package
  ansible.builtin.include_tasks: install.yml
  when: fabric_check_state == 'present' and fabric_check_package != ''

- name: Have Slurm check every job
  ansible.builtin.include_tasks: enable.yml
  when: fabric_check_state == 'present' and fabric_check_settings != ''

- name: Remove it all
  ansible.builtin.include_tasks: remove.yml
  when: fabric_check_state == 'absent'
