// A config's keys are declared once, by a function that names each with its member, its form and
// its description. That one function reads them, writes them, and gives their JSON Schema.
#pragma once

#include <functional>

#include "core/base/forms.hpp"

namespace bumpfit {

/// When a key must be given, and when it is written. An empty optional is never written.
struct KeyUse {
  bool is_written = true;
  bool has_default = true;           ///< The member starts as what leaving the key out means.
  const char* example = nullptr;     ///< A key that has one is required.
  const char* unless = nullptr;      ///< This other key takes the place of a required one.
  std::optional<double> if_unset{};  ///< This is written for an empty optional.
};
inline constexpr KeyUse kNotWritten{false, false};
constexpr KeyUse written_if(bool condition) { return {condition}; }
constexpr KeyUse required(const char* example, const char* unless = nullptr) {
  return {true, false, example, unless};
}

/// Keys are written in the order of their declaration. Checkpoints hold a hash of that text, so the
/// order is fixed, and a new key must be written only if it is set. A key that is declared both as
/// a value and as an object takes either. A declaration may change its struct only while reading.
class Keys {
 public:
  template <class T>
  using Of = void (*)(Keys&, T&);
  /// Returns a file's name as it is to be written. If there is no such function, none is written.
  using Rename = std::function<std::string(const std::string&)>;

  /// Throws InputError.
  template <class T>
  static void read(const Node& node, T& object, Of<T> declare) {
    read(node, bound(object, declare));
  }
  /// Reads some of an object's keys, and passes over the others.
  template <class T>
  static void read_part(const Node& node, T& part) {
    Keys keys(Pass::kRead);
    keys.node_ = &node;
    part.declare(keys);
  }
  template <class T>
  static Json write(const T& object, Of<T> declare, const Rename& rename = {}) {
    // The cast is safe, since writing changes nothing.
    return write(bound(const_cast<T&>(object), declare), rename);
  }
  template <class T>
  static Json schema(T defaults, Of<T> declare) {
    return schema(bound(defaults, declare));
  }

  /// Declares a key. forms.hpp has the usual forms.
  template <class Member, class Form>
  void operator()(const char* name, Member& member, const Form& form, const char* about,
                  const KeyUse& use = {}) {
    const std::optional<Node> given = visit(name, use);
    if constexpr (requires { form.write(member); }) {
      if (given) form.read(*given, member);
      if (wants_value(use)) put_value(name, form.write(member));
    } else {
      if (given) form.read(*given, member.emplace());
      if (member && wants_value(use)) put_value(name, form.write(*member));
    }
    if (pass_ == Pass::kDescribe) describe(name, form.schema(), about, use);
  }

  template <class T>
  void object(const char* name, T& member, Of<T> declare, const char* about,
              const KeyUse& use = {}) {
    nest(name, bound(member, declare), about, use);
  }
  template <class T>
  void object(const char* name, std::optional<T>& member, Of<T> declare, const char* about,
              const KeyUse& use = {}) {
    T blank{};
    nest(name,
         bound(has(name) ? member.emplace()
               : member  ? *member
                         : blank,
               declare),
         about, written_if(member && use.is_written));
  }
  void file(const char* name, std::string& path, const char* about, const KeyUse& use = {});
  /// Declares a list of words, each of which sets a flag. `if_empty` refuses a list with none.
  void flags(const char* name, std::initializer_list<std::pair<std::string_view, bool*>> words,
             const char* about, const KeyUse& use = {}, const char* if_empty = nullptr);
  /// Declares a key that has chosen this declaration.
  void constant(const char* name, std::string_view value);
  /// Takes back what was written for a key.
  void omit(const char* name);

  /// The rules between keys use these. Only a config that is being read has any key.
  [[nodiscard]] bool is_reading() const { return pass_ == Pass::kRead; }
  [[nodiscard]] bool is_writing() const { return pass_ == Pass::kWrite; }
  [[nodiscard]] bool has(const char* name) const { return is_reading() && node_->find(name); }
  [[nodiscard]] const Node& node() const { return *node_; }
  [[noreturn]] void fail(const char* name, const std::string& problem) const;

 private:
  using Declaration = std::function<void(Keys&)>;
  /// Reading lists the names first, so that a misspelt key is not reported as a missing one.
  enum class Pass { kList, kRead, kWrite, kDescribe };

  explicit Keys(Pass pass) : pass_(pass) {}
  template <class T>
  static Declaration bound(T& object, Of<T> declare) {
    return [&object, declare](Keys& keys) { declare(keys, object); };
  }
  static void read(const Node& node, const Declaration& declare);
  static Json write(const Declaration& declare, const Rename& rename);
  static Json schema(const Declaration& declare);

  /// Takes note of a key, and returns its value if that is to be read.
  std::optional<Node> visit(const char* name, const KeyUse& use, bool is_object = false);
  [[nodiscard]] bool wants_value(const KeyUse& use) const;
  void put_value(const char* name, Json value);
  void describe(const char* name, Json form, const char* about, const KeyUse& use);
  void nest(const char* name, const Declaration& declare, const char* about, const KeyUse& use);

  Pass pass_;
  const Node* node_ = nullptr;
  const Rename* rename_ = nullptr;
  std::vector<std::string_view> names_, declared_twice_;
  Json values_;  ///< For a schema these are the defaults.
  Json schema_;
};

/// Declare the keys that stand beside the name of a file.
void decimal_key(Keys& keys, std::optional<char>& mark);
void units_key(Keys& keys, std::optional<StatedUnits>& units);

}  // namespace bumpfit
