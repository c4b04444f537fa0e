#include "tests/tools/keys/vectors.h"

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <fstream>
#include <sstream>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "core/schemes/latte/public_key_values.h"

namespace latte {
namespace {

using google::protobuf::Struct;
using google::protobuf::Value;

const Value& Field(const Struct& object, const std::string& name) {
  ABSL_QCHECK(object.fields().contains(name)) << "the vectors have no field " << name;
  return object.fields().at(name);
}

// Reals are written as strings.
Polynomial Numbers(const Value& list, double sign = 1) {
  Polynomial numbers;
  for (const Value& item : list.list_value().values()) {
    numbers.push_back(
        sign * (item.has_string_value() ? std::stod(item.string_value()) : item.number_value()));
  }
  return numbers;
}

PolynomialRow Row(const Value& lists) {
  PolynomialRow row;
  for (const Value& list : lists.list_value().values()) row.push_back(Numbers(list));
  return row;
}

const ParameterSet& SetOf(const Struct& file) {
  const auto sets = AllParameterSets();
  const auto modulus = static_cast<uint64_t>(Field(file, "q").number_value());
  const auto found = std::ranges::find(sets, modulus, &ParameterSet::modulus);
  ABSL_QCHECK(found != sets.end()) << "no parameter set has q = " << modulus;
  return *found;
}

}  // namespace

Vectors Vectors::Read(const std::string& path) {
  std::ifstream in(path);
  ABSL_QCHECK(in.is_open()) << "cannot open " << path;
  std::ostringstream json;
  json << in.rdbuf();
  Struct file;
  ABSL_QCHECK_OK(google::protobuf::util::JsonStringToMessage(json.str(), &file));

  Vectors vectors{};
  vectors.set = &SetOf(file);
  const auto values = [&](const std::string& name) {
    const Polynomial coefficients = Numbers(Field(file, name));
    ABSL_QCHECK(coefficients.size() == vectors.set->degree) << name << " has the wrong degree";
    return RingOf(*vectors.set).NttOf(coefficients);
  };
  vectors.h = values("h");
  vectors.b = values("b");
  vectors.bases.push_back({{Numbers(Field(file, "g")), Numbers(Field(file, "f"), -1)},
                           {Numbers(Field(file, "G")), Numbers(Field(file, "F"), -1)}});
  if (vectors.set->can_delegate()) {
    Basis& basis = vectors.bases.emplace_back();
    for (const Value& row : Field(file, "delegated_basis").list_value().values())
      basis.push_back(Row(row));
  }
  for (size_t level = 1; level <= vectors.set->max_level; ++level) {
    vectors.identities.push_back(values(absl::StrCat("A_", level)));
    const Struct& leaves =
        Field(file, level == 1 ? "root_leaves" : "delegated_leaves").struct_value();
    vectors.leaves_by_row.push_back(Row(Field(leaves, "by_row")));
    vectors.sorted_leaves.push_back(Numbers(Field(leaves, "sorted_exact")));
  }
  return vectors;
}

Trapdoor Vectors::TrapdoorFor(size_t level) const {
  ABSL_QCHECK(level >= 1 && level <= bases.size()) << set->name << " has no level " << level;
  PolynomialRow public_row{h};
  if (level == 2) public_row.push_back(identities[0]);
  return Trapdoor::Create(*set, std::move(public_row), bases[level - 1]).value();
}

}  // namespace latte
