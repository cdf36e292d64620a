add_library(bumpfit_core STATIC
  check/gradient_check.cpp
  check/self_check.cpp
  check/trial.cpp
  config/json_source.cpp
  config/node.cpp
  config/read_config.cpp
  config/read_loss.cpp
  config/write_config.cpp
  engine/problem.cpp
  field/exact_heights.cpp
  field/profile_table.cpp
  field/tile_tree.cpp
  growth/blob.cpp
  growth/ground.cpp
  growth/layout.cpp
  growth/placer.cpp
  growth/pruning.cpp
  growth/scale_space.cpp
  job/job.cpp
  job/load_losses.cpp
  job/load_scenes.cpp
  job/load_surface.cpp
  job/plan.cpp
  job/start_field.cpp
  job/target.cpp
  job/workload.cpp
  libraries.cpp
  loss/caustic_loss.cpp
  loss/smoothness_loss.cpp
  mesh/mesh.cpp
  mesh/neighbours.cpp
  mesh/normals.cpp
  mesh/obj_reader.cpp
  mesh/obj_writer.cpp
  mesh/orientation.cpp
  mesh/refine.cpp
  mesh/sampling.cpp
  mesh/solid.cpp
  mesh/stl.cpp
  mesh/triangulate.cpp
  output/heightmap.cpp
  output/outcome.cpp
  output/output_folder.cpp
  output/report.cpp
  preview/canvas.cpp
  preview/loss_chart.cpp
  preview/map_panel.cpp
  preview/picture_panel.cpp
  preview/preview.cpp
  primitives/checks.cpp
  raster/jpeg_reader.cpp
  raster/npy_reader.cpp
  raster/picture.cpp
  raster/png_reader.cpp
  raster/png_writer.cpp
  raster/raster.cpp
  raster/text_cells.cpp
  raster/text_matrix.cpp
  scene/image_losses.cpp
  solver/growing_run.cpp
  solver/run.cpp
  solver/scores.cpp
  solver/solver.cpp
  support/input_file.cpp
  support/output_file.cpp
  support/text.cpp
  verify/shade_relief.cpp
  verify/top_surface.cpp
  verify/trace_caustic.cpp
  verify/verify.cpp)
target_include_directories(bumpfit_core SYSTEM PRIVATE
  ${TINYOBJLOADER_INCLUDE_DIR} ${STB_INCLUDE_DIR} ${NANOFLANN_INCLUDE_DIR})
target_compile_definitions(bumpfit_core PRIVATE
  TINYOBJLOADER_USE_DOUBLE BUMPFIT_FONT_FILE="${BUMPFIT_FONT}")
target_link_libraries(bumpfit_core
  PUBLIC bumpfit_options fmt::fmt nlohmann_json::nlohmann_json TBB::tbb
  PRIVATE Eigen3::Eigen JPEG::JPEG muparser::muparser PNG::PNG)
