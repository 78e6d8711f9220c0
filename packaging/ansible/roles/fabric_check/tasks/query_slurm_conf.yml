- name: Find the site's own scripts
  fabric_check_slurm_conf:
    path: "{{ fabric_check_slurm_conf }}"
    prefix: "{{ fabric_check_prefix }}"
    wrapper_folder: "{{ fabric_check_wrapper_folder }}"
    state: query
    required: true
  register: fabric_check_site
  run_once: true
  delegate_to: "{{ fabric_check_admin_host }}"

- name: Look at those scripts and at slurm.conf on each host
  fabric_check_slurm_conf:
    path: "{{ fabric_check_slurm_conf }}"
    prefix: "{{ fabric_check_prefix }}"
    wrapper_folder: "{{ fabric_check_wrapper_folder }}"
    state: query
    scripts: "{{ fabric_check_site.scripts }}"
    settings: "{{ lookup('ansible.builtin.file', fabric_check_settings) if fabric_check_state == 'present' else omit }}"
  register: fabric_check_found
