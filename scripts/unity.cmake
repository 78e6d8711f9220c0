# In a unity build, each target compiles one file per source folder. A layer of core/ counts as one folder, since
# every further file costs seconds of library headers. The tests' build, which CI also lints, joins whole layers too.
if(CMAKE_BUILD_TYPE STREQUAL Test)
  set(joined_folders "core/(base|model|checks|decide|site)" "core/(policy|duties|watch|step)" "core/(exchange|store|report)"
                     "core/(observe|node|probe|stacks)" "spank/(slurm|helper|step|watch)" "spank/(hooks|admin|cli)")
endif()

function(group_sources_by_folder directory)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_property(sources TARGET ${target} PROPERTY SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${directory} NORMALIZE)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
      string(REGEX REPLACE "^(core/[a-z]+)/.*" "\\1" folder ${folder})
      foreach(joined IN LISTS joined_folders)
        if(folder MATCHES "^${joined}$")
          string(REGEX REPLACE "[()]" "" folder ${joined})
        endif()
      endforeach()
      string(MAKE_C_IDENTIFIER ${folder} group)
      set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
    endforeach()
    set_property(TARGET ${target} PROPERTY UNITY_BUILD_MODE GROUP)
  endforeach()

  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    group_sources_by_folder(${child})
  endforeach()
endfunction()

if(CMAKE_UNITY_BUILD)
  # GCC takes an included .cpp file for a header, and warns of its file-local types.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  cmake_language(DEFER CALL group_sources_by_folder ${PROJECT_SOURCE_DIR})
endif()
