# Installs, sets up or removes fabric-check on a whole cluster. The manual's page on installing has the variables.
- name: Find the cluster
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Ask Slurm for its hosts, unless the inventory has a group fabric_check
      ansible.builtin.include_tasks: slurm_hosts.yml
      when: "'fabric_check' not in groups"

- name: Set fabric-check up
  hosts: fabric_check
  gather_facts: false
  # Slurm drains a node whose prolog is missing, so no host may be left behind.
  any_errors_fatal: true
  roles:
    - fabric_check
