- name: List the nodes
  ansible.builtin.command: sinfo --all --noheader --Node --format="%N %t"
  register: slurm_nodes
  changed_when: false
  check_mode: false

- name: List the controllers
  ansible.builtin.command: scontrol show config
  register: slurm_config
  changed_when: false
  check_mode: false

- name: Take this machine, the controllers and the nodes that respond
  ansible.builtin.add_host:
    name: "{{ item }}"
    groups: fabric_check
    ansible_connection: "{{ 'local' if item == own_name else 'ssh' }}"
    ansible_pipelining: true
  vars:
    own_name: "{{ lookup('ansible.builtin.pipe', 'hostname --short') }}"
    controllers: >-
      {{ slurm_config.stdout | regex_findall('(?m)^SlurmctldHost\S* += ([^\s(]+)') }}
    responding: >-
      {{ slurm_nodes.stdout | regex_findall('(?m)^(\S+) (?!down)\w+[$@+-]?$') }}
  loop: "{{ ([own_name] + controllers + responding) | unique }}"
  changed_when: false

- name: Name the nodes that are left out
  ansible.builtin.debug:
    msg: "These nodes are down, asleep or do not respond. Run this again before they take jobs: {{ left_out | join(',') }}"
  vars:
    left_out: >-
      {{ slurm_nodes.stdout | regex_findall('(?m)^(\S+) ') | difference(groups.fabric_check) }}
  when: left_out | length > 0
