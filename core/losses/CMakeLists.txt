# A loss is registered by one line here, with its folder and the class in its loss.hpp.
set(losses
  height:HeightLoss
  smoothness:SmoothnessLoss
  anchor:AnchorLoss
  caustic:CausticLoss
  relief:ReliefLoss
  normals:NormalsLoss
  slope:SlopeLimit
  depth:DepthLimit
  stock:StockLimit
  tool_radius:ToolRadiusLimit
  spacing:SpacingLimit
  custom:CustomLoss)

list(TRANSFORM losses REPLACE "(.+):.+" "#include \"core/losses/\\1/loss.hpp\"\n" OUTPUT_VARIABLE includes)
list(TRANSFORM losses REPLACE ".+:(.+)" "  use(static_cast<const \\1*>(nullptr))@end@\n" OUTPUT_VARIABLE calls)
list(JOIN includes "" includes)
list(JOIN calls "" calls)
string(REPLACE @end@ ";" calls "${calls}")
configure_file(registry.hpp.in registry.hpp @ONLY)

bumpfit_layer(losses ON field optics APART caustic/picture/lanes.cpp)
bumpfit_simd_sources(SCHEDULED caustic/picture/lanes.cpp)
target_include_directories(bumpfit_losses PUBLIC ${PROJECT_BINARY_DIR})
target_link_libraries(bumpfit_losses PRIVATE Eigen3::Eigen)
