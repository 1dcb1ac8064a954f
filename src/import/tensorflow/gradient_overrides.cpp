#include "import/tensorflow/gradient_overrides.h"

#include <algorithm>

#include "array/elements.h"
#include "core/text.h"
#include "import/tensorflow/op_types.h"
#include "import/tensorflow/tensor_proto.h"

namespace nd::tensorflow {
namespace {

/// The graph version by which tf.nn.silu had its argument beta.
constexpr int64_t kSwishWithBeta = 987;

/// Compares values with formulas such as "Mul(x,Sub(1,x))", in which a letter stands for one value
/// throughout.
class Matcher {
 public:
  Matcher(Importer& importer, const Body& body) : importer_(importer), body_(body) {}

  bool matches(const NodeInput& given, std::string_view formula) {
    const NodeInput& input = body_.origin_of(given);
    const NodeDef& node = body_.nodes()[input.source];
    if (input.is_control) return false;
    if (formula == "1") return is_one(node);
    if (formula.size() == 1) {
      const NodeInput*& bound = letters_[formula[0] - 'a'];
      if (!bound) bound = &input;
      return bound->source == input.source && bound->output == input.output &&
             bound->result == input.result;
    }
    const size_t open = formula.find('(');
    if ((node.op == "AddV2" ? "Add" : node.op) != formula.substr(0, open)) return false;
    size_t i = 0;
    for (std::string_view operand :
         split_outside_brackets(formula.substr(open + 1, formula.size() - open - 2), ',')) {
      if (i == node.inputs.size() || !matches(node.inputs[i], operand)) return false;
      ++i;
    }
    return true;
  }

 private:
  bool is_one(const NodeDef& node) const {
    if (role_of(node.op) != Role::kConstant) return false;
    const Message tensor = node.attribute("value").at(NodeDef::kTensor);
    return !holds_strings(tensor) &&
           to_doubles(parse_tensor(tensor, importer_.source, importer_.budget)) ==
               std::vector<double>{1};
  }

  Importer& importer_;
  const Body& body_;
  std::array<const NodeInput*, 26> letters_{};
};

/// Whether the rule's first result is swish's derivative as TensorFlow writes it, for a sigmoid of
/// that formula.
bool is_swish_rule(Importer& importer, const Function& rule, std::string_view z) {
  const std::string s = text("Sigmoid(", z, ")");
  return !rule.results.empty() && Matcher(importer, rule.body)
                                      .matches(rule.results[0], text("Mul(g,Mul(", s, ",Add(1,Mul(",
                                                                     z, ",Sub(1,", s, ")))))"));
}

/// A model that is loaded and saved again has each rule inside a function that only calls it.
const Function* unwrapped(Importer& importer, const Function* rule) {
  constexpr int kMaxWrappers = 16;
  for (int i = 0; i < kMaxWrappers && rule && !rule->results.empty(); ++i) {
    const Body& body = rule->body;
    const NodeInput& result = body.origin_of(rule->results[0]);
    const NodeDef& call = body.nodes()[result.source];
    const Function* inner =
        role_of(call.op) == Role::kCall ? importer.function_called_by(call) : nullptr;
    if (!inner || result.output != 0 || call.inputs.empty() ||
        body.origin_of(call.inputs[0]).source != 0)
      break;
    rule = inner;
  }
  return rule;
}

size_t data_input_count(const NodeDef& node) {
  return std::ranges::count(node.inputs, false, &NodeInput::is_control);
}

/// tf.custom_gradient passes the results and then the arguments through an IdentityN.
bool is_swish(Importer& importer, const Body& body, const NodeDef& node, const Function* rule) {
  const size_t count = data_input_count(node);
  const bool has_beta = count == 3;
  if (!has_beta && (count != 2 || (!rule && importer.producer_version >= kSwishWithBeta))) {
    return false;
  }
  const std::string_view z = has_beta ? "Mul(b,x)" : "x";
  Matcher matcher(importer, body);
  return matcher.matches(node.inputs[0], text("Mul(x,Sigmoid(", z, "))")) &&
         matcher.matches(node.inputs[1], "x") &&
         (!has_beta || matcher.matches(node.inputs[2], "b")) &&
         (!rule || is_swish_rule(importer, *rule, z));
}

/// The node that tf.nn.ctc_loss adds, in a scope of its own, for dense labels.
bool is_ctc_loss(const NodeDef& node) {
  const std::string_view scope = node.name.substr(0, node.name.rfind('/'));
  return node.name.ends_with("/IdentityN") && data_input_count(node) >= 5 &&
         scope.substr(scope.rfind('/') + 1).starts_with("ctc_loss_dense");
}

GradientRule custom_gradient(Importer& importer, const Body& body, const NodeDef& node,
                             const Function* rule) {
  if (is_swish(importer, body, node, rule) || is_ctc_loss(node)) return GradientRule::kDerivative;
  const bool passes_on = rule && data_input_count(node) == 2 && rule->results.size() == 1 &&
                         rule->argument_count > 0 &&
                         rule->body.origin_of(rule->results[0]).source == 0;
  return passes_on ? GradientRule::kStraightThrough : GradientRule::kUnknown;
}

/// TensorFlow 1 has swish as a function with a gradient.
bool is_swish_function(Importer& importer, const Function* function, const Function* rule) {
  return function && rule && function->argument_count == 1 && function->results.size() == 1 &&
         Matcher(importer, function->body).matches(function->results[0], "Mul(x,Sigmoid(x))") &&
         is_swish_rule(importer, *rule, "x");
}

}  // namespace

GradientRule gradient_rule_of(Importer& importer, const Body& body, const NodeDef& node) {
  const bool is_call = role_of(node.op) == Role::kCall;
  const std::string_view type = node.string("_gradient_op_type");
  // A call's override is the derivative that TensorFlow itself has made for the function.
  if (!type.empty() && type != node.op && !is_call && !is_a(node, "Switch")) {
    if (node.op == "IdentityN") {
      const Function* rule = importer.function_named(importer.gradient_of(type));
      return custom_gradient(importer, body, node, unwrapped(importer, rule));
    }
    const bool passes_on = type == "Identity" && data_input_count(node) == 1;
    return passes_on ? GradientRule::kStraightThrough : GradientRule::kUnknown;
  }
  const std::string_view rule = importer.gradient_of(is_call ? node.function("f") : node.op);
  const bool is_derivative =
      rule.empty() ||
      is_swish_function(importer, importer.function_called_by(node), importer.function_named(rule));
  return is_derivative ? GradientRule::kDerivative : GradientRule::kUnknown;
}

}  // namespace nd::tensorflow
