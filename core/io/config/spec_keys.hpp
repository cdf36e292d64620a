// The keys of a config. Each loss declares those of its own entry.
#pragma once

#include "core/base/keys.hpp"
#include "core/setup/spec.hpp"

namespace bumpfit {

inline constexpr Names<Selection, 4> kSelectionNames = {{{"auto", Selection::kAuto},
                                                         {"all", Selection::kAll},
                                                         {"top", Selection::kTop},
                                                         {"visible", Selection::kVisible}}};
inline constexpr Names<Mode, 2> kModeNames = {{{"add", Mode::kAdd}, {"replace", Mode::kReplace}}};
inline constexpr Names<bool, 2> kShapeNames = {{{"round", false}, {"elliptical", true}}};
inline constexpr Names<Layout, 4> kLayoutNames = {{{"adaptive", Layout::kAdaptive},
                                                   {"grid", Layout::kGrid},
                                                   {"hex", Layout::kHex},
                                                   {"poisson", Layout::kPoisson}}};
inline constexpr Names<bool, 2> kOutlineNames = {{{"rectangle", false}, {"disc", true}}};
inline constexpr Names<HeightmapFormat, 3> kHeightmapNames = {{{"png", HeightmapFormat::kPng},
                                                               {"npy", HeightmapFormat::kNpy},
                                                               {"tiff", HeightmapFormat::kTiff}}};

/// It leaves "losses" and "bumps" unwritten, since they are written an item at a time.
void spec_keys(Keys& keys, Spec& spec);
void bump_keys(Keys& keys, BumpSpec& bump);

}  // namespace bumpfit
