# "present" or "absent".
fabric_check_state: present

# The absolute path of a deb or an rpm, on the machine that runs Ansible. Empty: it is installed already.
fabric_check_package: ""

# The absolute path of a settings file, on the machine that runs Ansible. Empty: Slurm is left as it is.
fabric_check_settings: ""

# Where the package has put its files.
fabric_check_prefix: /usr

# A host that lacks this file, as a configless node does, is passed over.
fabric_check_slurm_conf: /etc/slurm/slurm.conf

# Make this false where another tool writes slurm.conf. The role then prints the lines for you to give that tool.
fabric_check_edits_slurm_conf: true

# A host that has slurm.conf and can run scontrol.
fabric_check_admin_host: "{{ ansible_play_hosts_all[0] }}"

# How long slurmd is given to read slurm.conf again, before the scripts that it used to name are deleted.
fabric_check_reconfigure_seconds: 10
