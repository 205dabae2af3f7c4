// Models of the node operations that libstdc++ keeps in its shared library: those
// of the red-black tree behind map and set, and those of list. The nodes they link
// are the library's, and it can go on working with them.
#include "Model.h"

namespace {

/// The header is a red node whose parent is the root, and whose children are the
/// first and the last node.
struct TreeNode {
  enum : unsigned { Red, Black } Colour;
  TreeNode *Parent, *Left, *Right;

  TreeNode *child(bool IsRight) const { return IsRight ? Right : Left; }
  void setChild(bool IsRight, TreeNode *Node) {
    if (IsRight)
      Right = Node;
    else
      Left = Node;
  }
};

bool isBlack(const TreeNode *Node) { return !Node || Node->Colour == TreeNode::Black; }

TreeNode *outermost(TreeNode *Node, bool IsRight) {
  while (Node->child(IsRight))
    Node = Node->child(IsRight);
  return Node;
}

/// Hangs `New` where `Old` hangs.
void transplant(TreeNode &Header, TreeNode *Old, TreeNode *New) {
  if (Old == Header.Parent)
    Header.Parent = New;
  else
    Old->Parent->setChild(Old == Old->Parent->Right, New);
  if (New)
    New->Parent = Old->Parent;
}

void adopt(TreeNode *Node, bool IsRight, TreeNode *Child) {
  Node->setChild(IsRight, Child);
  if (Child)
    Child->Parent = Node;
}

/// Moves `Node` down to one side, and lifts its child of the other.
void rotate(TreeNode &Header, TreeNode *Node, bool ToRight) {
  TreeNode *Lifted = Node->child(!ToRight);
  adopt(Node, !ToRight, Lifted->child(ToRight));
  transplant(Header, Node, Lifted);
  adopt(Lifted, ToRight, Node);
}

TreeNode *neighbour(TreeNode *Node, bool IsNext) {
  if (!IsNext && Node->Colour == TreeNode::Red && Node->Parent->Parent == Node)
    return Node->Right;
  if (Node->child(IsNext))
    return outermost(Node->child(IsNext), !IsNext);
  TreeNode *Above = Node->Parent;
  for (; Node == Above->child(IsNext); Above = Above->Parent)
    Node = Above;
  // From the last node the climb passes the header, and comes back to the root.
  return IsNext && Node->Right == Above ? Node : Above;
}

/// The paths through `Node`, a child of `Above`, are one black node short.
void restoreBlackHeight(TreeNode &Header, TreeNode *Node, TreeNode *Above) {
  while (Node != Header.Parent && isBlack(Node)) {
    const bool Side = Node != Above->Left;
    if (!isBlack(Above->child(!Side))) {
      Above->child(!Side)->Colour = TreeNode::Black;
      Above->Colour = TreeNode::Red;
      rotate(Header, Above, Side);
    }
    TreeNode *Sibling = Above->child(!Side);
    if (isBlack(Sibling->Left) && isBlack(Sibling->Right)) {
      Sibling->Colour = TreeNode::Red;
      Node = Above, Above = Above->Parent;
      continue;
    }
    if (isBlack(Sibling->child(!Side))) {
      rotate(Header, Sibling, !Side);
      Sibling = Above->child(!Side);
    }
    Sibling->Colour = Above->Colour;
    Above->Colour = Sibling->child(!Side)->Colour = TreeNode::Black;
    return rotate(Header, Above, Side);
  }
  if (Node)
    Node->Colour = TreeNode::Black;
}

struct ListNode {
  ListNode *Next, *Previous;
};

void join(ListNode *First, ListNode *Second) { First->Next = Second, Second->Previous = First; }

} // namespace

LIGASE_MODEL(TreeNode *, _ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base)(TreeNode *Node) {
  return neighbour(Node, true);
}
LIGASE_MODEL(TreeNode *, _ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base)(TreeNode *Node) {
  return neighbour(Node, true);
}
LIGASE_MODEL(TreeNode *, _ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base)(TreeNode *Node) {
  return neighbour(Node, false);
}
LIGASE_MODEL(TreeNode *, _ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base)(TreeNode *Node) {
  return neighbour(Node, false);
}

LIGASE_MODEL(void, _ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_)
(bool IsLeft, TreeNode *Node, TreeNode *Above, TreeNode &Header) {
  Node->Colour = TreeNode::Red;
  Node->Left = Node->Right = nullptr;
  adopt(Above, !IsLeft, Node);
  if (Above == &Header)
    Header.Parent = Header.Right = Node;
  else if (Above == Header.child(!IsLeft))
    Header.setChild(!IsLeft, Node);

  while (Node != Header.Parent && !isBlack(Node->Parent)) {
    TreeNode *Top = Node->Parent->Parent;
    const bool Side = Node->Parent == Top->Right;
    Top->Colour = TreeNode::Red;
    if (!isBlack(Top->child(!Side))) {
      Top->Left->Colour = Top->Right->Colour = TreeNode::Black;
      Node = Top;
      continue;
    }
    if (Node == Node->Parent->child(!Side))
      rotate(Header, Node->Parent, Side);
    Top->child(Side)->Colour = TreeNode::Black;
    rotate(Header, Top, !Side);
    break;
  }
  Header.Parent->Colour = TreeNode::Black;
}

LIGASE_MODEL(TreeNode *, _ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_)
(TreeNode *Node, TreeNode &Header) {
  // With two children, the node's successor leaves its place and takes the node's.
  TreeNode *Moved = Node->Left && Node->Right ? outermost(Node->Right, false) : Node;
  TreeNode *Heir = Moved->Left ? Moved->Left : Moved->Right;
  TreeNode *Above = Moved->Parent == Node ? Moved : Moved->Parent;
  const bool LosesBlack = isBlack(Moved);
  if (Header.Left == Node)
    Header.Left = Heir ? outermost(Heir, false) : Above;
  if (Header.Right == Node)
    Header.Right = Heir ? outermost(Heir, true) : Above;
  transplant(Header, Moved, Heir);
  if (Moved != Node) {
    transplant(Header, Node, Moved);
    adopt(Moved, false, Node->Left);
    adopt(Moved, true, Node->Right);
    Moved->Colour = Node->Colour;
  }
  if (LosesBlack)
    restoreBlackHeight(Header, Heir, Above);
  return Node;
}

LIGASE_MODEL(void, _ZNSt8__detail15_List_node_base7_M_hookEPS0_)(ListNode *Node, ListNode *Before) {
  join(Before->Previous, Node);
  join(Node, Before);
}

LIGASE_MODEL(void, _ZNSt8__detail15_List_node_base9_M_unhookEv)(ListNode *Node) {
  join(Node->Previous, Node->Next);
}

LIGASE_MODEL(void, _ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_)
(ListNode *Before, ListNode *First, ListNode *End) {
  if (Before == End)
    return;
  ListNode *Last = End->Previous;
  join(First->Previous, End);
  join(Before->Previous, First);
  join(Last, Before);
}

LIGASE_MODEL(void, _ZNSt8__detail15_List_node_base10_M_reverseEv)(ListNode *Head) {
  ListNode *Node = Head;
  do {
    ListNode *Next = Node->Next;
    Node->Next = Node->Previous, Node->Previous = Next;
    Node = Next;
  } while (Node != Head);
}

LIGASE_MODEL(void, _ZNSt8__detail15_List_node_base4swapERS0_S1_)(ListNode *One, ListNode *Two) {
  const auto Receive = [](ListNode *Head, ListNode *From, ListNode *First, ListNode *Last) {
    join(Head, First == From ? Head : First);
    join(First == From ? Head : Last, Head);
  };
  ListNode *First = One->Next, *Last = One->Previous;
  Receive(One, Two, Two->Next, Two->Previous);
  Receive(Two, One, First, Last);
}
