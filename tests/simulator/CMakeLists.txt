file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(main|lax_confirmation)\\.cpp$")
add_library(simulator STATIC ${sources})
target_link_libraries(simulator PUBLIC fabric_check_core)

add_library(simulate_main OBJECT main.cpp)
target_link_libraries(simulate_main PUBLIC simulator CLI11::CLI11)
add_executable(simulate)
target_link_libraries(simulate PRIVATE simulate_main)

add_executable(simulate-lax lax_confirmation.cpp)
target_link_libraries(simulate-lax PRIVATE simulate_main)
add_test(NAME simulator/finds-a-lax-rule-out COMMAND simulate-lax faults --schedules 2000)
set_tests_properties(simulator/finds-a-lax-rule-out PROPERTIES LABELS unit
                     PASS_REGULAR_EXPRESSION "no drain on one sighting +[0-9]+ +[1-9]")

add_test(NAME simulator/fleet COMMAND simulate fleet --months 30 --nodes 16)
add_test(NAME simulator/large-fleet COMMAND simulate fleet --months 1 --nodes 200)
set_tests_properties(simulator/fleet simulator/large-fleet PROPERTIES LABELS unit)

# In these months a card moves to another slot, or a node dies while a switch has failed.
foreach(seed 180 465 585)
  add_test(NAME simulator/month-${seed} COMMAND simulate fleet --months 1 --seed ${seed})
  set_tests_properties(simulator/month-${seed} PROPERTIES LABELS unit)
endforeach()

# In this one, jobs meet rails that are still marked after their repair.
add_test(NAME simulator/month-245 COMMAND simulate fleet --months 1 --seed 245)
set_tests_properties(simulator/month-245 PROPERTIES LABELS unit)

# The simulator with one fix cut out of a copy of the product's source, which the linker takes in place of the original.
# The test passes if the fleet's judge then finds that promise broken.
function(add_fleet_without name source fix promise)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${source})
  file(READ ${PROJECT_SOURCE_DIR}/${source} original)
  string(REPLACE "${fix}" "false" changed "${original}")
  if(changed STREQUAL original)
    message(FATAL_ERROR "${source} does not have '${fix}'")
  endif()
  file(GENERATE OUTPUT without-${name}.cpp CONTENT "${changed}")
  add_executable(simulate-without-${name} ${CMAKE_CURRENT_BINARY_DIR}/without-${name}.cpp)
  set_target_properties(simulate-without-${name} PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(simulate-without-${name} PRIVATE simulate_main)
  target_link_options(simulate-without-${name} PRIVATE LINKER:--allow-multiple-definition)
  add_test(NAME simulator/fleet-misses-${name}
           COMMAND simulate-without-${name} fleet --months 12 --nodes 16 --until-broken ${promise})
  set_tests_properties(simulator/fleet-misses-${name} PROPERTIES LABELS unit PASS_REGULAR_EXPRESSION "${promise}[^:]*: [1-9]")
endfunction()

add_fleet_without(maintenance core/decide/ruling.cpp "around.node->under_maintenance" "no false drain")
add_fleet_without(reboot-guard core/policy/drains/resuming.cpp "node.condemned" "no resume against a reboot")
add_fleet_without(unpinning core/duties/job_check.cpp "verdict.lets_job_run()" "no refused job is lost")
add_fleet_without(closing core/policy/ledger/standing_findings.cpp "depth_ >= finding.depth" "status has all")
add_fleet_without(marking core/policy/records/finding_marks.cpp "finding.stands()" "status has all")
add_fleet_without(fresh-count core/policy/records/recovery.cpp "was_resumed_by_hand || node.under_maintenance"
                  "no false drain")

# On these split fabrics, the one node that answers a healthy node fails to report.
foreach(seed 6367 18078 19155 24857 40566 86709)
  add_test(NAME simulator/schedule-${seed} COMMAND simulate faults --schedules 1 --seed ${seed})
  set_tests_properties(simulator/schedule-${seed} PROPERTIES LABELS unit)
endforeach()

# On these a late node meets trouble of another kind than the others saw, or a node falls silent as rails are settled.
foreach(seed 5167 12712 22800 28539 38275)
  add_test(NAME simulator/schedule-${seed} COMMAND simulate faults --schedules 1 --seed ${seed})
  set_tests_properties(simulator/schedule-${seed} PROPERTIES LABELS unit)
endforeach()
