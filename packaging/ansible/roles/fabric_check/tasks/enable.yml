# A survey that has failed leaves an empty file, and the default mode is "enforce".
- name: Refuse settings that name no mode
  ansible.builtin.assert:
    that: lookup('ansible.builtin.file', fabric_check_settings) is search('(?m)^[^#\w]*mode\W*=')
    fail_msg: "{{ fabric_check_settings }} has no line for 'mode'."
    quiet: true
  run_once: true

- name: Read each host's slurm.conf
  ansible.builtin.import_tasks: query_slurm_conf.yml

# This comes before the checks below, so that a stale slurm.conf keeps no site from turning fabric-check off.
- name: Install the settings
  ansible.builtin.copy:
    src: "{{ fabric_check_settings }}"
    dest: /etc/fabric-check.toml
    owner: root
    mode: "0644"
    validate: "{{ fabric_check_helper }} doctor --validate %s"

# All hosts get the same wrappers. A host with other scripts would name a wrapper that it lacks, and be drained.
- name: Refuse copies of slurm.conf that name different scripts
  ansible.builtin.assert:
    that: fabric_check_found.scripts == fabric_check_site.scripts
    fail_msg: >-
      {{ fabric_check_slurm_conf }} names {{ fabric_check_found.scripts }} here, but {{ fabric_check_site.scripts }} on
      {{ fabric_check_admin_host }}. Make them the same first.
    quiet: true

- name: Gather the hooks that the site's scripts run already
  ansible.builtin.set_fact:
    fabric_check_called_hooks: >-
      {{ ansible_play_hosts | map('extract', hostvars, ['fabric_check_found', 'called_hooks']) | flatten | unique }}
  run_once: true

- name: Plan the wrappers and the lines
  fabric_check_slurm_conf:
    path: "{{ fabric_check_slurm_conf }}"
    prefix: "{{ fabric_check_prefix }}"
    wrapper_folder: "{{ fabric_check_wrapper_folder }}"
    called_hooks: "{{ fabric_check_called_hooks }}"
    required: true
  check_mode: true
  changed_when: false
  register: fabric_check_plan
  run_once: true
  delegate_to: "{{ fabric_check_admin_host }}"

# Slurm drains a node whose prolog is missing, so every node gets these before slurm.conf names them.
- name: Make the folders for the wrappers and the links
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
  loop: "{{ (fabric_check_plan.wrappers + fabric_check_plan.links) | map(attribute='path') | map('dirname') | unique }}"

- name: Write a wrapper for each script of the site's
  ansible.builtin.copy:
    content: "{{ item.text }}"
    dest: "{{ item.path }}"
    owner: root
    mode: "0755"
  loop: "{{ fabric_check_plan.wrappers }}"
  loop_control:
    label: "{{ item.path }}"

- name: Link our scripts into the site's folders
  ansible.builtin.file:
    src: "{{ item.target }}"
    path: "{{ item.path }}"
    state: link
  loop: "{{ fabric_check_plan.links }}"
  loop_control:
    label: "{{ item.path }}"

- name: Print the lines for Slurm
  ansible.builtin.debug:
    var: fabric_check_plan.lines
  run_once: true
  when: not fabric_check_edits_slurm_conf | bool

- name: Add the lines for Slurm
  ansible.builtin.import_tasks: edit_slurm_conf.yml
  when: fabric_check_edits_slurm_conf | bool
