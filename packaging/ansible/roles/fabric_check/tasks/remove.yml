- name: Take the lines for Slurm out
  ansible.builtin.import_tasks: edit_slurm_conf.yml
  when: fabric_check_edits_slurm_conf | bool

- name: Read each host's slurm.conf
  ansible.builtin.import_tasks: query_slurm_conf.yml

# Slurm drains a node whose prolog is missing.
- name: Make sure that slurm.conf names no file that is about to go
  ansible.builtin.assert:
    that: places | length == 0
    fail_msg: "Take fabric-check out of these first: {{ places }}"
    quiet: true
  vars:
    places: >-
      {{ fabric_check_found.still_named + ([] if fabric_check_edits_slurm_conf | bool else fabric_check_found.edited_files) }}

- name: Ask what Slurm runs now, where another tool writes slurm.conf
  ansible.builtin.command: scontrol show config
  register: fabric_check_running
  changed_when: false
  check_mode: false
  run_once: true
  delegate_to: "{{ fabric_check_admin_host }}"
  when: not fabric_check_edits_slurm_conf | bool

- name: Make sure that Slurm runs no file that is about to go
  ansible.builtin.assert:
    that: fabric_check_running.stdout | default('') is not search('fabric-check/(prolog|epilog|health)')
    fail_msg: Slurm still runs fabric-check's scripts. Take their lines out, and run 'scontrol reconfigure'.
    quiet: true
  run_once: true

- name: Give slurmd time to read it
  ansible.builtin.pause:
    seconds: "{{ fabric_check_reconfigure_seconds }}"
  when: fabric_check_reconfigure | default({}) is changed

# The watchers of running jobs end with their files in /run.
- name: Delete the links and what the checks have left in /run
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: "{{ fabric_check_found.links + ['/run/fabric-check'] }}"

- name: Make sure that no link of the site's leads to a script that is about to go
  ansible.builtin.command:
    cmd: find /etc {{ fabric_check_slurm_conf | dirname | quote }} -lname '*/libexec/fabric-check/*'
  register: fabric_check_links
  changed_when: false
  failed_when: fabric_check_links.stdout | default('') != ''

- name: Take back every drain, weight, hold and mark
  ansible.builtin.command:
    cmd: "{{ fabric_check_helper }} withdraw"
    removes: "{{ fabric_check_helper }}"
  run_once: true
  delegate_to: "{{ fabric_check_admin_host }}"

- name: Delete the metrics, the settings, the wrappers and the nodes' records
  ansible.builtin.shell: |
    metrics=$({{ fabric_check_helper | quote }} internal-metrics-file 2>/dev/null)
    for path in "$metrics" /etc/fabric-check.toml {{ fabric_check_wrapper_folder }} /var/lib/fabric-check /var/cache/fabric-check /run/fabric-check; do
      [ ! -e "$path" ] || { echo "$path" && rm -rf "$path"; } || exit
    done
  register: fabric_check_deleted
  changed_when: fabric_check_deleted.stdout != ''

# This may delete the playbook's own folder, where Ansible runs its local commands. So no command may follow, not even
# the one with which Ansible tidies up after a task that is not pipelined.
- name: Remove the package
  ansible.builtin.package:
    name: fabric-check
    state: absent
  vars:
    ansible_pipelining: true
  when: fabric_check_prefix == '/usr'
