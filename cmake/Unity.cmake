# Most of a source's compile time goes into the same few headers, so the sources of a folder are
# compiled as one. Their private names must therefore differ.
#
# bumpfit_compile_by_folder(TARGET [sources to keep apart...])
function(bumpfit_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${BUMPFIT_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(REMOVE_ITEM sources ${ARGN})
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP "all_${folder}")
  endforeach()
endfunction()
