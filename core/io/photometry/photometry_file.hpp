// Tables of a lamp's intensity, as IES LM-63 and EULUMDAT files.
#pragma once

#include <filesystem>
#include <string>

#include "core/optics/photometry.hpp"

namespace bumpfit {

/// The content tells the format. Throws InputError.
Photometry read_photometry(const std::filesystem::path& file);

/// Returns an LM-63-2002 file. `lumens` are the lamp's own, and `opening` is in metres.
std::string encode_ies(const Photometry& table, double lumens, Point opening);

}  // namespace bumpfit
