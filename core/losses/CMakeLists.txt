bumpfit_layer(losses ON field optics APART caustic/picture/lanes.cpp tool_radius/lanes.cpp)
bumpfit_simd_sources(SCHEDULED caustic/picture/lanes.cpp tool_radius/lanes.cpp)
target_link_libraries(bumpfit_losses PRIVATE Eigen3::Eigen)

# A loss is registered by one line here, with its folder and the class in its loss.hpp.
bumpfit_registry(losses loss %/loss.hpp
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
