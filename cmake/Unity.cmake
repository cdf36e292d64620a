# Most of a source's compile time goes into the same few headers and templates, so the sources of a
# target are compiled as one. Their private names must therefore differ.
#
# bumpfit_compile_as_one(TARGET [sources to keep apart...])
function(bumpfit_compile_as_one target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${BUMPFIT_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  set_property(SOURCE ${ARGN} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
