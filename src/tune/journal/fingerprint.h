#pragma once

#include "tune/spec/spec.h"

namespace accelkit::tune {

// Checksums of everything that the journal's results depend on: the spec without its space and
// cases, the files that it uses, and the machine. Each checksum is called a part, and has a name
// that suits a message.
//
// A file that a command merely mentions may be an input or an output. It becomes a part once a
// trial has left it unchanged, and stops being one when a trial writes it.
class Fingerprint {
 public:
  // Throws Error if a file that the spec watches cannot be read.
  Fingerprint(const Spec& spec, const std::string& tuning_folder);

  // Returns the parts that differ from a journal's. A part that either lacks is not compared.
  [[nodiscard]] std::vector<std::string> changes_since(const Bindings& stored) const;

  // Takes over the parts that only the journal has, and marks the files that it lists as inputs.
  void continue_from(const Bindings& stored);

  // Looks for files that were written. Returns whether parts() has changed.
  bool review(bool has_run_a_trial);

  [[nodiscard]] const Bindings& parts() const { return parts_; }

 private:
  struct MentionedFile {
    std::string part;
    std::string path;
    std::string stamp;
    std::string checksum;
    bool is_only_edited_by_people;
  };

  void add_file(const Spec& spec, const std::string& name);
  void add_data(const Spec& spec);
  void add_code(const Spec& spec, const std::string& tuning_folder);

  Bindings parts_;
  std::vector<MentionedFile> mentioned_;
};

}  // namespace accelkit::tune
