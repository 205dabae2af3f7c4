"A static array stores each of its entries, so Jacobians, Hessians and custom rules take it as they do an `Array`."
module LigaseStaticArraysCore

using Ligase: Ligase
using StaticArraysCore: MArray, SArray

Ligase.stores_all(::Type{<:Union{SArray,MArray}}) = true

end
