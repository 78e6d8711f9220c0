# Examples, the JSON Schema, the Ansible role, completion and man pages. None of them enables anything.
install(FILES fabric-check.toml alerts.yml grafana-dashboard.json DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
install(FILES ${PROJECT_SOURCE_DIR}/docs/fabric-check.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/fabric-check)
install(DIRECTORY ansible DESTINATION ${CMAKE_INSTALL_DATADIR}/fabric-check PATTERN __pycache__ EXCLUDE)
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME fabric-check)

foreach(section 1 5 8)
  file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/man/*.${section})
  install(FILES ${pages} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endforeach()

# Written while installing, because `cmake --install --prefix` can change the plugin's path.
install(CODE "
  get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE)
  get_filename_component(plugin \"${CMAKE_INSTALL_LIBDIR}/slurm/fabric_check.so\" ABSOLUTE BASE_DIR \"\${prefix}\")
  configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/plugstack.conf.in\" \"${CMAKE_CURRENT_BINARY_DIR}/plugstack.conf\" @ONLY)")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/plugstack.conf DESTINATION ${CMAKE_INSTALL_DATADIR}/fabric-check)
