- name: Edit slurm.conf and plugstack.conf
  fabric_check_slurm_conf:
    path: "{{ fabric_check_slurm_conf }}"
    prefix: "{{ fabric_check_prefix }}"
    wrapper_folder: "{{ fabric_check_wrapper_folder }}"
    called_hooks: "{{ fabric_check_called_hooks | default([]) }}"
    state: "{{ fabric_check_state }}"
  register: fabric_check_edit

- name: Ask what Slurm runs now
  ansible.builtin.command: scontrol show config
  register: fabric_check_live
  changed_when: false
  check_mode: false
  run_once: true
  delegate_to: "{{ fabric_check_admin_host }}"

# An earlier run may have stopped between its edit and this task.
- name: Have Slurm read the files again
  ansible.builtin.command: scontrol reconfigure
  register: fabric_check_reconfigure
  run_once: true
  delegate_to: "{{ fabric_check_admin_host }}"
  when: >-
    ansible_play_hosts | map('extract', hostvars, 'fabric_check_edit') | select('changed') | list | length > 0
    or (fabric_check_admin_host in ansible_play_hosts
    and (fabric_check_live.stdout is search('fabric-check/')) != hostvars[fabric_check_admin_host].fabric_check_edit.names_scripts)
