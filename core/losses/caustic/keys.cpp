#include "core/losses/caustic/keys.hpp"

#include "core/base/keys.hpp"
#include "core/base/text.hpp"

namespace bumpfit {
namespace {

constexpr Names<bool, 2> kSurfaceNames = {{{"lens", false}, {"mirror", true}}};
constexpr Names<bool, 2> kViewNames = {{{"front", true}, {"back", false}}};
constexpr Names<bool, 1> kFitNames = {{{"fit", true}}};

void refuse_beside(const Keys& keys, const char* key, std::initializer_list<const char*> others) {
  for (const char* other : others) {
    if (keys.has(key) && keys.has(other))
      keys.fail(other, "does not go with " + in_quotes(key) + "; keep one");
  }
}

void screen_keys(Keys& keys, CausticSettings& loss) {
  ScreenKeys screen = loss.screen.value_or(ScreenKeys{});
  keys("center", screen.center, as::kVector, "Its middle.", required("[50, 50, 300]"));
  keys("normal", screen.normal, kDirection, "Points to the lit side.", required("[0, 0, -1]"));
  keys("up", screen.up, kDirection, "Points to the picture's top.");
  keys("size", loss.picture.size, as::kPositive, "The picture's width.");
  if (!keys.is_reading()) return;
  if (screen.up && length(cross(unit(*screen.up), unit(screen.normal))) < 1e-6)
    keys.fail("up", R"(must not lie along "normal")");
  loss.screen = screen;
}

void aperture_keys(Keys& keys, Disc& disc) {
  keys("center", disc.center, as::kPoint, "Its middle, on the mesh.", required("[50, 50]"));
  keys("diameter", disc.diameter, as::kPositive, "Its width.", required("80"));
}

constexpr as::Form<std::vector<Spot>> kSpotList = {
    [](const Node& node, std::vector<Spot>& spots) {
      for (const Node& item : node.items()) {
        const std::vector<Node> numbers = item.is_list() ? item.items() : std::vector<Node>{};
        if (numbers.size() != 2 && numbers.size() != 3)
          item.fail_kind("[right, up] or [right, up, weight]");
        spots.push_back({{numbers[0].number(), numbers[1].number()},
                         numbers.size() > 2 ? numbers[2].positive() : 1});
      }
      if (spots.empty()) node.fail("is empty; list some, such as [[-10, 0, 1], [10, 0, 1]]");
    },
    [] { return as::list(as::list(as::kNumber.schema(), 2, 3), 1, 0, "[[10, 0]]"); },
    [](const std::vector<Spot>& spots) {
      Json list;
      for (const Spot& spot : spots) list.push_back({spot.place.x, spot.place.y, spot.weight});
      return list;
    }};

}  // namespace

void CausticSettings::declare(Keys& keys, LossSpec& entry) {
  constexpr as::Number kDistance{.above = 0,
                                 .problem =
                                     "puts the screen inside the lens; it is measured from the "
                                     "lens's top, and must be above 0"};
  constexpr as::Number kIor{
      .above = 1,
      .most = 10,
      .problem =
          "must be above 1, where light is not bent at all, and at most 10; acrylic has 1.49"};
  constexpr as::Number kAbbe{.above = 5, .problem = "must be above 5; acrylic has 57"};
  for (const char* key : {"spots", "patch"})
    refuse_beside(keys, key,
                  {"target", "invert", "encoding", "measured", "mask", "alpha", "ignore"});
  refuse_beside(keys, "spots", {"patch"});
  refuse_beside(keys, "screen", {"distance", "size", "center"});
  declare_picture(keys, entry, keys.has("patch") ? "patch" : "spots");
  if (!spots.empty() || patch) keys.omit("invert");
  if (screen) keys.omit("size");
  keys("spots", spots, kSpotList, "In place of target: [right, up] or [right, up, weight].",
       written_if(!spots.empty()));
  keys("patch", patch, as::kPositivePair,
       "In place of target: the width and height of an even patch, which a size would scale.");
  keys.object("screen", *this, screen_keys, "In place of distance, center and size.",
              written_if(screen.has_value()));
  keys("distance", distance, kDistance, "From the top of the undisplaced surface to the screen.",
       required("300", "screen"));
  keys("surface", is_mirror, as::Choice(kSurfaceNames), "A mirror is lit from above.");
  keys.object("light", light, source_keys, "By default parallel, and straight on.");
  if (keys.is_reading()) entry.emission.name = light->table;
  keys("thickness", thickness, as::kPositive,
       "From the undisplaced top down to the flat underside.");
  keys("material", material, as::Choice(kMaterialNames),
       "Sets ior and abbe, unless they are given.");
  if (keys.has("material")) ior = material.value().ior;
  keys("ior", ior, kIor, "The index of refraction.");
  keys("abbe", abbe, kAbbe, "The Abbe number, with which the check traces three colours.");
  for (const char* key : {"material", "abbe"}) {
    if (is_mirror && keys.has(key)) keys.fail(key, "is that of a lens; remove it from a mirror");
  }
  keys("view", is_seen_from_front, as::Choice(kViewNames),
       "From the lit side, or through a translucent screen.");
  keys("measured", is_measured, as::kBoolean, "The target is a photograph of this part's light.",
       written_if(is_measured));
  keys("aperture", fits_aperture, as::Choice(kFitNames), "", written_if(fits_aperture));
  keys.object("aperture", aperture, aperture_keys,
              "Only this disc of the part is lit. A photograph can give it by fit.",
              written_if(aperture.has_value()));
  if (keys.is_reading() && fits_aperture) {
    aperture.reset();
    if (!is_measured)
      keys.fail(
          "aperture",
          R"(only a photograph can give it; add "measured": true, or give "center" and "diameter")");
  }
  if (keys.is_reading() && is_measured && picture.invert)
    keys.fail("invert",
              R"(does not go with "measured", since a photograph's values stand for light)");
}

void CausticSettings::complete(const Input& target, Notes& notes) {
  // What is transparent in a photograph is left out.
  if (!is_measured) PictureSettings::complete(target, notes);
}

}  // namespace bumpfit
