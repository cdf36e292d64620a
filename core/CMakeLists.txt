add_library(bumpfit_core STATIC
  check/gradient_check.cpp
  check/self_check.cpp
  check/trial.cpp
  config/json_source.cpp
  config/loss_keys.cpp
  config/node.cpp
  config/read_centers.cpp
  config/read_config.cpp
  config/strict_json.cpp
  config/write_config.cpp
  engine/problem.cpp
  engine/scores.cpp
  field/exact_heights.cpp
  field/lattice.cpp
  field/profile_table.cpp
  field/tile_tree.cpp
  growth/blob.cpp
  growth/blob_sum.cpp
  growth/ground.cpp
  growth/layout.cpp
  growth/placer.cpp
  growth/pruning.cpp
  growth/reseating.cpp
  growth/scale_space.cpp
  job/fingerprint.cpp
  job/job.cpp
  job/lenslets.cpp
  job/load_losses.cpp
  job/load_scenes.cpp
  job/load_surface.cpp
  job/optics.cpp
  job/plan.cpp
  job/start_field.cpp
  job/target.cpp
  job/workload.cpp
  loss/caustic_loss.cpp
  loss/limit_loss.cpp
  loss/smoothness_loss.cpp
  mesh/materials.cpp
  mesh/mesh.cpp
  mesh/mesh_file.cpp
  mesh/neighbours.cpp
  mesh/normals.cpp
  mesh/obj_reader.cpp
  mesh/obj_writer.cpp
  mesh/orientation.cpp
  mesh/ply_reader.cpp
  mesh/ply_writer.cpp
  mesh/refine.cpp
  mesh/sampling.cpp
  mesh/solid.cpp
  mesh/stl.cpp
  mesh/tinyobjloader.cpp
  mesh/triangulate.cpp
  output/exports.cpp
  output/heightmap.cpp
  output/mitsuba_scene.cpp
  output/outcome.cpp
  output/output_folder.cpp
  output/preview.cpp
  output/report.cpp
  output/surface_file.cpp
  preview/canvas.cpp
  preview/font.cpp
  preview/loss_chart.cpp
  preview/map_panel.cpp
  preview/picture_panel.cpp
  primitives/checks.cpp
  raster/esri_grid.cpp
  raster/jpeg_reader.cpp
  raster/matrix_edges.cpp
  raster/npy.cpp
  raster/npz_reader.cpp
  raster/picture.cpp
  raster/png_reader.cpp
  raster/png_writer.cpp
  raster/raster.cpp
  raster/text_matrix.cpp
  raster/tiff_file.cpp
  raster/tiff_reader.cpp
  raster/tiff_writer.cpp
  scene/image_losses.cpp
  scene/light_path.cpp
  scene/limits.cpp
  solver/checkpoint.cpp
  solver/growing_run.cpp
  solver/run.cpp
  solver/solver.cpp
  support/folder_lock.cpp
  support/input_file.cpp
  support/memory.cpp
  support/output_file.cpp
  support/text.cpp
  support/text_cells.cpp
  support/text_table.cpp
  verify/measure_limits.cpp
  verify/measure_spots.cpp
  verify/shade_relief.cpp
  verify/top_surface.cpp
  verify/trace_caustic.cpp
  verify/verify.cpp)
target_include_directories(bumpfit_core SYSTEM PRIVATE
  ${TINYOBJLOADER_INCLUDE_DIR} ${NANOFLANN_INCLUDE_DIR})
target_compile_definitions(bumpfit_core PRIVATE
  TINYOBJLOADER_USE_DOUBLE BUMPFIT_FONT_FILE="${BUMPFIT_FONT}")
target_link_libraries(bumpfit_core
  PUBLIC bumpfit_options fmt::fmt hwy::hwy nlohmann_json::nlohmann_json TBB::tbb
  PRIVATE Eigen3::Eigen Freetype::Freetype Iconv::Iconv JPEG::JPEG muparser::muparser PNG::PNG
    TIFF::TIFF ZLIB::ZLIB ${ZIP_LIBRARY})
target_include_directories(bumpfit_core SYSTEM PRIVATE ${ZIP_INCLUDE_DIR})
# Lanes is a struct, which cannot hold a vector whose size is unknown at compile time. A CPU with
# SSSE3 but not SSE4 is too rare to pay for in build time.
target_compile_definitions(bumpfit_core PUBLIC
  "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV|HWY_SSSE3)")
# Highway includes a source once for each instruction set.
bumpfit_compile_by_folder(bumpfit_core growth/blob_sum.cpp mesh/tinyobjloader.cpp)
