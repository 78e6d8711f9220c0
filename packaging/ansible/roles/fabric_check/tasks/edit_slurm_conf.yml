- name: Edit slurm.conf and plugstack.conf
  fabric_check_slurm_conf:
    path: "{{ fabric_check_slurm_conf }}"
    prefix: "{{ fabric_check_prefix }}"
    wrapper_folder: "{{ fabric_check_wrapper_folder }}"
    state: "{{ fabric_check_state }}"
  register: fabric_check_edit

- name: Have Slurm read them again
  ansible.builtin.command: scontrol reconfigure
  register: fabric_check_reconfigure
  run_once: true
  delegate_to: "{{ fabric_check_admin_host }}"
  when: ansible_play_hosts | map('extract', hostvars, 'fabric_check_edit') | select('changed') | list | length > 0
