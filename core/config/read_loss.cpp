#include "core/config/read_loss.hpp"

namespace bumpfit {
namespace {

constexpr long long kMostResolution = 4096;

using LossTerm = decltype(LossConfig::term);

LossTerm read_height_loss(const Node& node) {
  node.allow_keys({"type", "weight", "target", "spacing", "origin", "scale", "offset", "nodata",
                   "decimal", "norm", "delta"});
  HeightLossConfig loss;
  loss.target = node.required("target", "\"scan.png\"").path();
  node.read("spacing", loss.spacing, &Node::positive_pair);
  node.read("origin", loss.origin, &Node::point);
  node.read("scale", loss.scale, &Node::number);
  node.read("offset", loss.offset, &Node::number);
  node.read("nodata", loss.raster.nodata, &Node::number);
  node.read("decimal", loss.raster.decimal_mark, kDecimalNames);
  node.read("norm", loss.norm, kNormNames);
  node.read("delta", loss.delta, &Node::positive);
  if (loss.delta && loss.norm != Norm::kHuber) node.find("delta")->fail(R"(needs "norm": "huber")");
  return loss;
}

LossTerm read_smoothness_loss(const Node& node) {
  node.allow_keys({"type", "weight"});
  return SmoothnessLossConfig{};
}

PictureConfig read_picture_keys(const Node& node) {
  PictureConfig picture;
  picture.target = node.required("target", "\"picture.png\"").path();
  node.read("resolution", picture.resolution,
            [](const Node& n) { return n.integer(2, kMostResolution); });
  node.read("invert", picture.invert, &Node::boolean);
  node.read("size", picture.size, &Node::positive);
  node.read("center", picture.center, &Node::point);
  return picture;
}

LossTerm read_caustic_loss(const Node& node) {
  node.allow_keys({"type", "weight", "target", "resolution", "invert", "size", "center", "distance",
                   "ior", "view"});
  CausticLossConfig loss{read_picture_keys(node)};
  const Node distance = node.required("distance", "300");
  loss.distance = distance.number();
  if (loss.distance <= 0)
    distance.fail(
        "puts the screen inside the lens; it is measured from the lens's top, and must be above 0");
  node.read("ior", loss.ior, &Node::number);
  if (loss.ior <= 1 || loss.ior > 10) {
    node.find("ior")->fail(
        "must be above 1, where light is not bent at all, and at most 10; acrylic has 1.49");
  }
  node.read("view", loss.is_seen_from_front, kViewNames);
  return loss;
}

LossTerm read_relief_loss(const Node& node) {
  node.allow_keys({"type", "weight", "target", "resolution", "invert", "size", "center", "azimuth",
                   "elevation", "range", "sway"});
  ReliefLossConfig loss;
  loss.picture = read_picture_keys(node);
  node.read("azimuth", loss.azimuth, &Node::number);
  node.read("elevation", loss.elevation, &Node::positive);
  if (loss.elevation > 90) node.find("elevation")->fail("must be at most 90, straight above");
  node.read("sway", loss.sway, &Node::not_negative);
  if (const auto range = node.find("range")) {
    const auto [low, high] = range->pair("a pair such as [0.5, 0.9]");
    loss.range = {low.not_negative(), high.positive()};
    if (loss.range->low >= loss.range->high || loss.range->high > 1)
      range->fail("must rise, within 0 to 1, such as [0.5, 0.9]");
  }
  return loss;
}

}  // namespace

LossConfig read_loss(const Node& node) {
  constexpr Names<LossTerm (*)(const Node&), 4> kReaders = {{{"height", read_height_loss},
                                                             {"smoothness", read_smoothness_loss},
                                                             {"caustic", read_caustic_loss},
                                                             {"relief", read_relief_loss}}};
  LossConfig loss{node.required("type", "\"height\"").choice(kReaders)(node)};
  node.read("weight", loss.weight, &Node::not_negative);
  return loss;
}

}  // namespace bumpfit
