"PDMats adds a matrix without its factor if that is 1. In differentiated code it does so only for a constant."
module LigasePDMats

using Ligase: redirect!, unless_varied
using PDMats: PDMats

__init__() = redirect!(PDMats, r"^_add(scal|diag)!$", :(==) => unless_varied)

end
