// The words that a config uses for each choice.
#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "core/config/config.hpp"

namespace bumpfit {

template <class Value, std::size_t kCount>
using Names = std::array<std::pair<std::string_view, Value>, kCount>;

inline constexpr Names<std::optional<Axis>, 4> kAxisNames = {
    {{"auto", std::nullopt}, {"x", Axis::kX}, {"y", Axis::kY}, {"z", Axis::kZ}}};
inline constexpr Names<Selection, 3> kSelectionNames = {
    {{"auto", Selection::kAuto}, {"all", Selection::kAll}, {"top", Selection::kTop}}};
inline constexpr Names<Reduce, 3> kReduceNames = {
    {{"sum", Reduce::kSum}, {"max", Reduce::kMax}, {"min", Reduce::kMin}}};
inline constexpr Names<Mode, 2> kModeNames = {{{"add", Mode::kAdd}, {"replace", Mode::kReplace}}};
inline constexpr Names<Norm, 3> kNormNames = {
    {{"l2", Norm::kL2}, {"l1", Norm::kL1}, {"huber", Norm::kHuber}}};
inline constexpr Names<bool, 2> kShapeNames = {{{"round", false}, {"elliptical", true}}};
inline constexpr Names<Layout, 4> kLayoutNames = {{{"adaptive", Layout::kAdaptive},
                                                   {"grid", Layout::kGrid},
                                                   {"hex", Layout::kHex},
                                                   {"poisson", Layout::kPoisson}}};
inline constexpr Names<bool, 2> kOutlineNames = {{{"rectangle", false}, {"disc", true}}};
inline constexpr Names<bool, 2> kSurfaceNames = {{{"lens", false}, {"mirror", true}}};
inline constexpr Names<LimitKind, 4> kLimitNames = {{{"slope", LimitKind::kSlope},
                                                     {"depth", LimitKind::kDepth},
                                                     {"tool_radius", LimitKind::kToolRadius},
                                                     {"spacing", LimitKind::kSpacing}}};
inline constexpr Names<bool, 2> kViewNames = {{{"front", true}, {"back", false}}};
inline constexpr Names<HeightmapFormat, 3> kHeightmapNames = {{{"png", HeightmapFormat::kPng},
                                                               {"npy", HeightmapFormat::kNpy},
                                                               {"tiff", HeightmapFormat::kTiff}}};
inline constexpr Names<char, 2> kDecimalNames = {{{".", '.'}, {",", ','}}};
inline constexpr Names<Kind, 6> kKindNames = {{{"center", kCenter},
                                               {"amplitude", kAmplitude},
                                               {"radius", kRadius},
                                               {"angle", kAngle},
                                               {"offset", kOffset},
                                               {"tilt", kTilt}}};

template <class... Profile>
constexpr auto names_of_profiles(ProfileList<Profile...>) {
  return Names<ProfileId, sizeof...(Profile)>{{{Profile::kName, kProfileId<Profile>}...}};
}
inline constexpr auto kProfileNames = names_of_profiles(Profiles{});

template <class Value, std::size_t kCount, class Wanted>
constexpr std::string_view name_in(const Names<Value, kCount>& names, const Wanted& wanted) {
  for (const auto& [name, value] : names) {
    if (value == wanted) return name;
  }
  return {};
}

}  // namespace bumpfit
