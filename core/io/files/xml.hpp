// Finds elements by their names without the prefix, which each program chooses as it likes.
#pragma once

#include <fmt/format.h>

#include <pugixml.hpp>
#include <vector>

#include "core/base/errors.hpp"
#include "core/base/memory.hpp"
#include "core/base/text.hpp"
#include "core/io/files/zip_archive.hpp"

namespace bumpfit {

inline std::string_view without_prefix(std::string_view name) {
  return name.substr(name.find(':') + 1);
}

inline std::vector<pugi::xml_node> elements(pugi::xml_node parent, std::string_view name) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node child : parent.children()) {
    if (without_prefix(child.name()) == name) found.push_back(child);
  }
  return found;
}

/// Returns an empty node if there is none.
inline pugi::xml_node element(pugi::xml_node parent, std::string_view name) {
  return parent.find_child([&](pugi::xml_node n) { return without_prefix(n.name()) == name; });
}

/// Throws InputError, as it does for a member of more than `most` bytes.
inline void parse_member(const ZipArchive& archive, const std::string& name, std::uintmax_t most,
                         pugi::xml_document& document) {
  const std::string text = archive.read(name, most);
  // The tree takes a few times the memory of its text.
  require_memory(3 * static_cast<double>(text.size()), archive.file().string());
  if (const pugi::xml_parse_result result = document.load_buffer(text.data(), text.size());
      !result) {
    throw InputError(archive.file(),
                     fmt::format("its member {} is not XML at byte {}: {}", in_quotes(name),
                                 result.offset, result.description()));
  }
}

}  // namespace bumpfit
