using PDMats

# Identity matrices, and factors of 0 and 1.
@derivatives (x=[0.0, 1.0, 1.0], v=[0.5, 2.0]) begin
    (A = PDMat([x[2] x[1]; x[1] x[3]]); (quad(A, v), invquad(A, v), logdet(A), A \ v, whiten(A, v), unwhiten(A, v), inv(A)))
    (A = PDiagMat(x[2:3]); (quad(A, v), invquad(A, v), logdet(A), whiten(A, v), inv(A)))
    (A = ScalMat(2, x[2]); (quad(A, v), invquad(A, v), logdet(A), whiten(A, v), inv(A)))
    (pdadd([1.0 2; 2 5], PDMat([x[2] x[1]; x[1] x[3]]), x[2]), pdadd([1.0 2; 2 5], PDiagMat(v), x[2]))
end
