! Derivatives of Fortran procedures. docs/fortran.md is the manual.
!
! The procedures have no bodies: the plugin replaces each call. Their specific names are what the
! linker complains of if it did not. The arguments are contiguous, so a section that is not is
! copied in and out, and a shadow of the right shape always mirrors its primal.
module ligase
  implicit none
  private
  public :: ligase_reverse, ligase_forward, ligase_const, ligase_dup, ligase_ignore_derivatives

  ! Markers, which stand before an argument. Only their names have a meaning.
  integer, protected :: ligase_const, ligase_dup

  ! Runs f, and adds to the shadows of its inputs the gradient of its result and of its outputs,
  ! which are weighted by their shadows.
  interface ligase_reverse
    subroutine compile_with_the_plugin__ligase_fortran_reverse(f, &
        a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, &
        a17, a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, &
        a33, a34, a35, a36, a37, a38, a39, a40, a41, a42, a43, a44, a45, a46, a47, a48, &
        value)
      external :: f
      class(*), dimension(..), contiguous, optional :: &
        a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, &
        a17, a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, &
        a33, a34, a35, a36, a37, a38, a39, a40, a41, a42, a43, a44, a45, a46, a47, a48
      class(*), optional :: value
    end subroutine
  end interface

  ! Runs f, and carries the tangents in the shadows of its inputs to its outputs and its result.
  interface ligase_forward
    subroutine compile_with_the_plugin__ligase_fortran_forward(f, &
        a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, &
        a17, a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, &
        a33, a34, a35, a36, a37, a38, a39, a40, a41, a42, a43, a44, a45, a46, a47, a48, &
        value, tangent)
      external :: f
      class(*), dimension(..), contiguous, optional :: &
        a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, &
        a17, a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, &
        a33, a34, a35, a36, a37, a38, a39, a40, a41, a42, a43, a44, a45, a46, a47, a48
      class(*), optional :: value, tangent
    end subroutine
  end interface

  ! Returns x, without its derivative. A test of that for equality causes no note.
  interface ligase_ignore_derivatives
    pure real(4) function ignore_single(x) bind(c, name="__enzyme_ignore_derivatives_of_real4")
      real(4), value :: x
    end function
    pure real(8) function ignore_double(x) bind(c, name="__enzyme_ignore_derivatives_of_real8")
      real(8), value :: x
    end function
  end interface
end module
