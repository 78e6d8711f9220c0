fabric_check_helper: "{{ fabric_check_prefix }}/bin/fabric-check"
fabric_check_wrapper_folder: /etc/fabric-check
