using StaticArrays: MVector, SMatrix, SVector

@derivatives (A=definite(Float64, 3), x=randn(3)) begin
    SMatrix{3,3}(A) * SVector{3}(x)
    SMatrix{3,3}(A) \ SVector{3}(x)
    logdet(cholesky(Symmetric(SMatrix{3,3}(A))))
    (y = MVector{3}(x); y[2] *= y[1]; norm(y))
end

@derivatives (A=Matrix(1.0I, 3, 3), x=[0.0, 0.0, 1.0]) begin
    SMatrix{3,3}(A) \ SVector{3}(x)
    det(SMatrix{3,3}(A))
    inv(SMatrix{3,3}(A))
end

@test gradient(Reverse, prod, SVector(2.0, 3.0)) === (SVector(3.0, 2.0),)
@test jacobian(Forward, x -> x * x[1], SVector(2.0, 3.0)) == jacobian(Reverse, x -> x * x[1], SVector(2.0, 3.0)) == ([4 0; 3 2],)
@test hessian(prod, SVector(2.0, 3.0)) == [0 1; 1 0]
