#include "core/losses/caustic/keys.hpp"

#include "core/base/text.hpp"

namespace bumpfit {
namespace {

constexpr Names<bool, 2> kSurfaceNames = {{{"lens", false}, {"mirror", true}}};
constexpr Names<bool, 2> kViewNames = {{{"front", true}, {"back", false}}};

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

LightKeys read_light(const Node& node) {
  node.allow_keys({"direction", "angle", "position", "diameter"});
  refuse_beside(node, "position", {"direction", "angle"});
  LightKeys light;
  node.read("direction", light.direction, read_direction);
  node.read("position", light.position, read_position);
  node.read("angle", light.angle, &Node::not_negative);
  node.read("diameter", light.diameter, &Node::not_negative);
  if (light.angle >= 90) node.find("angle")->fail("must be under 90; the sun has 0.53");
  if (node.find("diameter") && !light.position)
    node.find("diameter")->fail(R"(needs "position"; parallel light has an "angle")");
  return light;
}

Json light_json(const LightKeys& light) {
  if (light.position) return {{"position", *light.position}, {"diameter", light.diameter}};
  Json json = {{"angle", light.angle}};
  put(json, "direction", light.direction);
  return json;
}

void read_screen(const Node& node, CausticSettings& loss) {
  node.allow_keys({"center", "normal", "up", "size"});
  ScreenKeys& screen = loss.screen.emplace();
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

}  // namespace

std::shared_ptr<const LossSettings> CausticSettings::read(const Node& node) {
  node.allow_keys({"type", "weight", "target",   "spots",  "resolution", "invert",  "encoding",
                   "size", "center", "distance", "screen", "light",      "surface", "thickness",
                   "ior",  "view",   "measured", "mask",   "alpha",      "ignore"});
  refuse_beside(node, "spots",
                {"target", "invert", "encoding", "measured", "mask", "alpha", "ignore"});
  refuse_beside(node, "screen", {"distance", "size", "center"});
  CausticSettings loss;
  if (!node.find("spots")) node.require("target", "\"picture.png\"");
  loss.picture.read(node);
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
  node.read("measured", loss.is_measured, &Node::boolean);
  if (loss.is_measured && loss.picture.invert)
    node.find("invert")->fail(
        R"(does not go with "measured", since a photograph's values stand for light)");
  return std::make_shared<CausticSettings>(loss);
}

std::shared_ptr<const LossSettings> CausticSettings::completed_by(const Input& target,
                                                                  Notes& notes) const {
  // What is transparent in a photograph is left out.
  if (is_measured) return {};
  auto completed = std::make_shared<CausticSettings>(*this);
  completed->picture.complete(target, notes);
  return completed;
}

void CausticSettings::write(Json& json) const {
  picture.write(json, spots.empty());
  for (const Spot& spot : spots) json["spots"].push_back({spot.place.x, spot.place.y, spot.weight});
  if (screen) {
    json.erase("size");
    json["screen"] = {{"center", screen->center}, {"normal", screen->normal}};
    put(json["screen"], "up", screen->up);
    put(json["screen"], "size", picture.size);
  } else {
    json["distance"] = distance;
  }
  json["surface"] = name_in(kSurfaceNames, is_mirror);
  json["light"] = light_json(light);
  put(json, "thickness", thickness);
  json["ior"] = ior;
  json["view"] = name_in(kViewNames, is_seen_from_front);
  if (is_measured) json["measured"] = true;
}

}  // namespace bumpfit
