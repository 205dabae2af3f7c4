// Objects that the caller owns, and objects whose bytes have no one type.
#include "derive.h"
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

constexpr int size = 6;

struct Layer {
  virtual ~Layer() = default;
  virtual float apply(float value) const = 0;
};

struct Affine : Layer {
  float weight, bias;
  Affine(double weight, double bias) : weight(float(weight)), bias(float(bias)) {}
  float apply(float value) const override { return weight * value + bias; }
};

struct Chain : Layer {
  std::vector<std::unique_ptr<Layer>> layers;
  float apply(float value) const override {
    for (const auto &layer : layers)
      value = std::tanh(layer->apply(value));
    return value;
  }
};

static double single_precision(const double *x) {
  Chain chain;
  for (const int i : {0, 2})
    chain.layers.push_back(std::make_unique<Affine>(x[i], x[i + 1]));
  const std::function<float(float)> inner = [a = float(x[0]), b = float(x[1])](float t) {
    return t * (a + b * t);
  };
  const std::function<float(float)> twice = [&inner](float t) { return inner(inner(t)); },
                                    copy = inner;
  return static_cast<const Layer &>(chain).apply(float(x[5])) + twice(float(x[2])) +
         copy(float(x[3]));
}

static double sorted_and_read(const double *x) {
  std::vector<std::pair<double, int>> pairs;
  for (int i = 0; i < 30; i++)
    pairs.emplace_back(x[i % size] * (1 + 0.37 * i), i);
  std::sort(pairs.begin(), pairs.end());
  double sum = 0, factors[2] = {x[0], x[1]};
  for (const auto &[value, rank] : pairs)
    sum = 0.9 * sum + value * rank * factors[0];
  std::istringstream("0.5") >> factors[0];
  return sum * factors[0] * factors[1];
}

DERIVE(single_precision)
DERIVE(sorted_and_read)

struct Model {
  std::string name = "m";
  std::vector<double> weights;
  std::vector<int> picks{2, 1, 1};
  double scale;
  std::map<int, double> penalties;

  explicit Model(const double *x)
      : weights(x, x + 3), scale(x[3]), penalties{{1, x[4]}, {3, x[5]}} {}
};

static double evaluate(const Model &given) {
  Model model = given;
  model.name += ", and a suffix that needs the heap";
  double sum = 0;
  for (const int i : model.picks)
    sum += model.weights[i] * model.weights[0] * model.scale;
  for (const auto &[power, penalty] : model.penalties)
    sum += power * penalty * penalty;
  return sum;
}

static double of_model(const double *x) { return evaluate(Model(x)); }

static void of_model_gradient(const double *x, double *g) {
  Model model(x), shadow(g);
  __enzyme_autodiff((void *)evaluate, &model, &shadow);
  std::copy(shadow.weights.begin(), shadow.weights.end(), g);
  g[3] = shadow.scale, g[4] = shadow.penalties[1], g[5] = shadow.penalties[3];
}

static double of_model_tangent(const double *x, const double *v) {
  Model model(x), shadow(v);
  return __enzyme_fwddiff((void *)evaluate, &model, &shadow);
}

static void append(const double *x, std::vector<double> &out) {
  for (int i = 0; i < size; i++)
    out.push_back(x[i] * x[0]);
}

int main() {
  const double x[size] = {0.3, -0.5, 0.8, 0.2, -0.7, 0.6}, along_first[size] = {1};
  std::vector<double> out, tangents;
  __enzyme_fwddiff((void *)append, x, along_first, &out, &tangents);
  const int failures =
      check_within("a shadow that grew", tangents.size() != size || tangents[4] != x[4], 0);
  return failures + CHECK_SINGLE(single_precision, size, x) + CHECK(sorted_and_read, size, x) +
             CHECK(of_model, size, x) !=
         0;
}
