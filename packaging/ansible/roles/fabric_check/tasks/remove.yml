- name: Take the lines for Slurm out
  ansible.builtin.import_tasks: edit_slurm_conf.yml
  when: fabric_check_edits_slurm_conf | bool

- name: Make sure that slurm.conf names no file that is about to go
  fabric_check_slurm_conf:
    path: "{{ fabric_check_slurm_conf }}"
    prefix: "{{ fabric_check_prefix }}"
    wrapper_folder: "{{ fabric_check_wrapper_folder }}"
    state: absent
    required: true
  check_mode: true
  changed_when: false
  register: fabric_check_plan
  failed_when: fabric_check_plan.still_named | default(['']) | length > 0
  run_once: true
  delegate_to: "{{ fabric_check_admin_host }}"

- name: Give slurmd time to read it
  ansible.builtin.pause:
    seconds: "{{ fabric_check_reconfigure_seconds }}"
  when: fabric_check_reconfigure | default({}) is changed

# The watchers of running jobs end with their files in /run.
- name: Delete the links and what the checks have left in /run
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: "{{ fabric_check_plan.links | map(attribute='path') | list + ['/run/fabric-check'] }}"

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

- name: Delete the settings, the wrappers and the nodes' records
  ansible.builtin.shell: |
    for path in /etc/fabric-check.toml {{ fabric_check_wrapper_folder }} /var/lib/fabric-check /var/cache/fabric-check /run/fabric-check; do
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
