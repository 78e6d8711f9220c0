- name: Find the site's own scripts
  fabric_check_slurm_conf:
    path: "{{ fabric_check_slurm_conf }}"
    prefix: "{{ fabric_check_prefix }}"
    wrapper_folder: "{{ fabric_check_wrapper_folder }}"
    state: query
    required: "{{ inventory_hostname == fabric_check_admin_host }}"
  register: fabric_check_found
