// Sparse lower triangles: their patterns, and solves by them.
#ifndef LIGASE_RUNTIME_SPARSE_TRIANGLE_H
#define LIGASE_RUNTIME_SPARSE_TRIANGLE_H

#include "linalg/View.h"
#include "sparse/Entries.h"

namespace ligase::rt::sparse {

/// The entries of a column, or of a row, that are not on the diagonal.
struct Line {
  /// Where their values start, and where their indices do.
  Index Slot, Start;
  Index Count;
};

struct Pattern {
  Array<Line> Lines;
  Array<int> Indices;
  /// The length of an array of values.
  Index Slots = 0;

  Index order() const { return Lines.size(); }
  const int *indices(Index J) const { return &Indices[Lines[J].Start]; }

  // The rest is for a pattern that is *closed*: elimination fills nothing outside it. Its lines are
  // sorted columns, each with the diagonal entry in the slot before.

  Index diagonal(Index J) const { return Lines[J].Slot - 1; }

  /// The slot of an entry on or below the diagonal.
  Index slot(Index I, Index J) const {
    if (I == J)
      return diagonal(J);
    const int *First = indices(J), *End = First + Lines[J].Count;
    const int *Found = std::lower_bound(First, End, I);
    if (Found == End || *Found != I)
      stop("a sparse matrix has an entry outside the pattern that its factors were analysed for");
    return Lines[J].Slot + (Found - First);
  }

  /// Whether column `J` is the next one with its diagonal, so that both are in one supernode.
  bool joinsNext(Index J) const {
    return Lines[J].Count > 0 && indices(J)[0] == J + 1 && Lines[J].Count == Lines[J + 1].Count + 1;
  }

  /// The least closed pattern with the entries of `Lower`. A column has its own entries and those
  /// of its children in the elimination tree.
  static Pattern closureOf(Index Order, const EntryIndex &Lower) {
    Pattern Closed = {Array<Line>(Order), {}, 0};
    // These three hold a column plus 1, or 0 for none.
    const Array<Index> FirstChild(Order), NextSibling(Order), LastSeenIn(Order);
    for (Index J = 0; J < Order; ++J) {
      const Index Start = Closed.Indices.size();
      const auto Add = [&](int I) {
        if (I > J && std::exchange(LastSeenIn[I], J + 1) != J + 1)
          Closed.Indices.append(I);
      };
      for (Index Child = FirstChild[J]; Child; Child = NextSibling[Child - 1])
        for (Index At = 0; At < Closed.Lines[Child - 1].Count; ++At)
          Add(Closed.indices(Child - 1)[At]);
      for (const Entry &Each : Lower.column(J))
        Add(Each.Row);
      if (int *First = Closed.Indices.begin() + Start; !std::is_sorted(First, Closed.Indices.end()))
        std::sort(First, Closed.Indices.end());
      Line &Own = Closed.Lines[J] = {Closed.Slots + 1, Start, Closed.Indices.size() - Start};
      Closed.Slots += Own.Count + 1;
      if (Own.Count > 0)
        NextSibling[J] = std::exchange(FirstChild[Closed.indices(J)[0]], J + 1);
    }
    return Closed;
  }
};

struct Triangle : Pattern {
  Array<double> Values;
  /// Empty for a unit triangle.
  Array<double> Diagonal;
  bool IsByRows = false;

  /// From compressed lines, in each of which the diagonal entry may come first or last.
  template <class Int>
  static Triangle ofLines(const Array<Int> &Starts, Array<Int> Indices, Array<double> Values,
                          bool IsByRows) {
    Triangle Made = {{Array<Line>(Starts.size() - 1), {}, Values.size()}, {}, {}, IsByRows};
    for (Index J = 0; J < Made.order(); ++J) {
      Index First = Starts[J], End = Starts[J + 1];
      First += First < End && Indices[First] == J;
      End -= First < End && Indices[End - 1] == J;
      Made.Lines[J] = {First, First, End - First};
    }
    if constexpr (std::is_same_v<Int, int>)
      Made.Indices = std::move(Indices);
    else
      Made.Indices = Array<int>(Indices.begin(), Indices.size());
    Made.Values = std::move(Values);
    return Made;
  }

  /// Visits the row, the column and the slot of each entry below the diagonal.
  template <class Visitor> void forEachEntry(Visitor Visit) const {
    for (Index J = 0; J < order(); ++J)
      for (Index At = 0; At < Lines[J].Count; ++At) {
        const Index I = indices(J)[At];
        Visit(IsByRows ? J : I, IsByRows ? I : J, Lines[J].Slot + At);
      }
  }

  /// Solves by one of the blocks on its diagonal, of which it is made.
  void solve(double *X, bool IsTransposed, Range Block) const {
    for (Index Step = 0; Step < Block.size(); ++Step) {
      const Index J = IsTransposed ? Block.End - 1 - Step : Block.Begin + Step;
      const Index Count = Lines[J].Count;
      const int *Others = indices(J);
      const double *Own = &Values[Lines[J].Slot];
      double Found = X[J];
      if (IsByRows != IsTransposed) {
        double Second = 0;
        for (Index At = 0; At + 1 < Count; At += 2)
          Found -= Own[At] * X[Others[At]], Second += Own[At + 1] * X[Others[At + 1]];
        Found -= Count % 2 ? Second + Own[Count - 1] * X[Others[Count - 1]] : Second;
      }
      X[J] = Found = Diagonal.empty() ? Found : Found / Diagonal[J];
      for (Index At = 0; IsByRows == IsTransposed && At < Count; ++At)
        X[Others[At]] -= Own[At] * Found;
    }
  }
};

} // namespace ligase::rt::sparse

#endif
