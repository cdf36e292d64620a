#include "core/config/loss_keys.hpp"

namespace bumpfit {
namespace {

constexpr long long kMostPictureSide = 4096;

namespace fs = std::filesystem;
using Json = WrittenJson;
using LossTerm = decltype(LossConfig::term);

LossTerm read_height_loss(const Node& node) {
  node.allow_keys({"type", "weight", "target", "spacing", "origin", "scale", "offset", "nodata",
                   "decimal", "array", "mask", "norm", "delta"});
  HeightLossConfig loss;
  loss.target = node.required("target", "\"scan.png\"").path();
  node.read("spacing", loss.spacing, &Node::positive_pair);
  node.read("origin", loss.origin, &Node::point);
  node.read("scale", loss.scale, &Node::number);
  node.read("offset", loss.offset, &Node::number);
  node.read("nodata", loss.raster.nodata, &Node::number);
  node.read("decimal", loss.raster.decimal_mark, kDecimalNames);
  node.read("array", loss.raster.array, &Node::text);
  node.read("mask", loss.mask, &Node::path);
  node.read("norm", loss.norm, kNormNames);
  node.read("delta", loss.delta, &Node::positive);
  if (loss.delta && loss.norm != Norm::kHuber) node.find("delta")->fail(R"(needs "norm": "huber")");
  return loss;
}

Json term_json(const HeightLossConfig& loss, const fs::path& folder) {
  Json json = {{"type", "height"}, {"target", path_from(folder, loss.target)}};
  put(json, "spacing", loss.spacing);
  put(json, "origin", loss.origin);
  json["scale"] = loss.scale;
  json["offset"] = loss.offset;
  put(json, "nodata", loss.raster.nodata);
  if (loss.raster.decimal_mark) json["decimal"] = name_in(kDecimalNames, *loss.raster.decimal_mark);
  if (loss.raster.array) json["array"] = *loss.raster.array;
  if (loss.mask) json["mask"] = path_from(folder, *loss.mask);
  json["norm"] = name_in(kNormNames, loss.norm);
  put(json, "delta", loss.delta);
  return json;
}

LossTerm read_smoothness_loss(const Node& node) {
  node.allow_keys({"type", "weight"});
  return SmoothnessLoss::Settings{};
}

Json term_json(const SmoothnessLoss::Settings&, const fs::path&) {
  return {{"type", "smoothness"}};
}

PictureConfig read_picture_keys(const Node& node) {
  PictureConfig picture;
  if (!node.find("spots")) picture.target = node.required("target", "\"picture.png\"").path();
  node.read("resolution", picture.resolution,
            [](const Node& n) { return n.integer(2, kMostPictureSide); });
  node.read("invert", picture.invert, &Node::boolean);
  node.read("size", picture.size, &Node::positive);
  node.read("center", picture.center, &Node::point);
  return picture;
}

Json picture_json(const char* type, const PictureConfig& picture, const fs::path& folder) {
  Json json = {{"type", type}, {"resolution", picture.resolution}};
  if (!picture.target.empty()) {
    json["target"] = path_from(folder, picture.target);
    json["invert"] = picture.invert;
  }
  put(json, "size", picture.size);
  put(json, "center", picture.center);
  return json;
}

void refuse_beside(const Node& node, const std::string& key,
                   std::initializer_list<const char*> others) {
  for (const char* other : others) {
    if (node.find(key) && node.find(other))
      node.find(other)->fail("does not go with " + in_quotes(key) + "; keep one");
  }
}

Vec3 read_position(const Node& node) {
  if (!node.is_list() || node.items().size() != 3) node.fail_kind("three numbers [x, y, z]");
  const std::vector<Node> items = node.items();
  return {items[0].number(), items[1].number(), items[2].number()};
}

Vec3 read_direction(const Node& node) {
  const Vec3 direction = read_position(node);
  if (!is_finite(1 / length(direction) + length(direction)))
    node.fail("has no direction; use one such as [0, 0, 1]");
  return direction;
}

LightConfig read_light(const Node& node) {
  node.allow_keys({"direction", "angle", "position", "diameter"});
  refuse_beside(node, "position", {"direction", "angle"});
  LightConfig light;
  node.read("direction", light.direction, read_direction);
  node.read("position", light.position, read_position);
  node.read("angle", light.angle, &Node::not_negative);
  node.read("diameter", light.diameter, &Node::not_negative);
  if (light.angle >= 90) node.find("angle")->fail("must be under 90; the sun has 0.53");
  if (node.find("diameter") && !light.position)
    node.find("diameter")->fail(R"(needs "position"; parallel light has an "angle")");
  return light;
}

Json light_json(const LightConfig& light) {
  if (light.position) return {{"position", *light.position}, {"diameter", light.diameter}};
  Json json = {{"angle", light.angle}};
  put(json, "direction", light.direction);
  return json;
}

void read_screen(const Node& node, CausticLossConfig& loss) {
  node.allow_keys({"center", "normal", "up", "size"});
  ScreenConfig& screen = loss.screen.emplace();
  screen.center = read_position(node.required("center", "[50, 50, 300]"));
  screen.normal = read_direction(node.required("normal", "[0, 0, -1]"));
  node.read("up", screen.up, read_direction);
  node.read("size", loss.picture.size, &Node::positive);
  if (screen.up && length(cross(unit(*screen.up), unit(screen.normal))) < 1e-6)
    node.find("up")->fail(R"(must not lie along "normal")");
}

std::vector<Spot> read_spots(const Node& node) {
  std::vector<Spot> spots;
  for (const Node& item : node.items()) {
    const std::vector<Node> numbers = item.is_list() ? item.items() : std::vector<Node>{};
    if (numbers.size() != 2 && numbers.size() != 3)
      item.fail_kind("[right, up] or [right, up, weight]");
    spots.push_back({{numbers[0].number(), numbers[1].number()},
                     numbers.size() > 2 ? numbers[2].positive() : 1});
  }
  if (spots.empty()) node.fail("is empty; list some, such as [[-10, 0, 1], [10, 0, 1]]");
  return spots;
}

LossTerm read_caustic_loss(const Node& node) {
  node.allow_keys({"type", "weight", "target", "spots", "resolution", "invert", "size", "center",
                   "distance", "screen", "light", "surface", "thickness", "ior", "view"});
  refuse_beside(node, "spots", {"target", "invert"});
  refuse_beside(node, "screen", {"distance", "size", "center"});
  CausticLossConfig loss;
  loss.picture = read_picture_keys(node);
  node.read("spots", loss.spots, read_spots);
  node.read("light", loss.light, read_light);
  node.read("surface", loss.is_mirror, kSurfaceNames);
  node.read("thickness", loss.thickness, &Node::positive);
  if (const auto screen = node.find("screen")) {
    read_screen(*screen, loss);
  } else {
    const Node distance = node.required("distance", "300");
    loss.distance = distance.number();
    if (loss.distance <= 0)
      distance.fail(
          "puts the screen inside the lens; it is measured from the lens's top, and must be above "
          "0");
  }
  node.read("ior", loss.ior, &Node::number);
  if (loss.ior <= 1 || loss.ior > 10) {
    node.find("ior")->fail(
        "must be above 1, where light is not bent at all, and at most 10; acrylic has 1.49");
  }
  node.read("view", loss.is_seen_from_front, kViewNames);
  return loss;
}

Json term_json(const CausticLossConfig& loss, const fs::path& folder) {
  Json json = picture_json("caustic", loss.picture, folder);
  for (const Spot& spot : loss.spots)
    json["spots"].push_back({spot.place.x, spot.place.y, spot.weight});
  if (loss.screen) {
    json.erase("size");
    json["screen"] = {{"center", loss.screen->center}, {"normal", loss.screen->normal}};
    put(json["screen"], "up", loss.screen->up);
    put(json["screen"], "size", loss.picture.size);
  } else {
    json["distance"] = loss.distance;
  }
  json["surface"] = name_in(kSurfaceNames, loss.is_mirror);
  json["light"] = light_json(loss.light);
  put(json, "thickness", loss.thickness);
  json["ior"] = loss.ior;
  json["view"] = name_in(kViewNames, loss.is_seen_from_front);
  return json;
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

Json term_json(const ReliefLossConfig& loss, const fs::path& folder) {
  Json json = picture_json("relief", loss.picture, folder);
  json["azimuth"] = loss.azimuth;
  json["elevation"] = loss.elevation;
  if (loss.range) json["range"] = {loss.range->low, loss.range->high};
  put(json, "sway", loss.sway);
  return json;
}

LossTerm read_limit(const Node& node) {
  LimitConfig limit{node.required("type", "").choice(kLimitNames), 0};
  node.allow_keys({"type", "weight", limit.key()});
  const Node bound = node.required(limit.key(), "3");
  limit.bound = bound.positive();
  if (limit.kind == LimitKind::kSlope && limit.bound >= 90) bound.fail("must be under 90 degrees");
  return limit;
}

Json term_json(const LimitConfig& limit, const fs::path&) {
  return {{"type", name_in(kLimitNames, limit.kind)}, {limit.key(), limit.bound}};
}

}  // namespace

LossConfig read_loss(const Node& node) {
  constexpr auto kReaders = std::to_array<std::pair<std::string_view, LossTerm (*)(const Node&)>>(
      {{"height", read_height_loss},
       {"smoothness", read_smoothness_loss},
       {"caustic", read_caustic_loss},
       {"relief", read_relief_loss},
       {"slope", read_limit},
       {"depth", read_limit},
       {"tool_radius", read_limit},
       {"spacing", read_limit}});
  LossConfig loss{node.required("type", "\"height\"").choice(kReaders)(node)};
  node.read("weight", loss.weight, &Node::not_negative);
  return loss;
}

WrittenJson loss_json(const LossConfig& loss, const fs::path& folder) {
  Json json = std::visit([&](const auto& term) { return term_json(term, folder); }, loss.term);
  json["weight"] = loss.weight;
  return json;
}

}  // namespace bumpfit
