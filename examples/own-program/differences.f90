! Second differences of E*sigma over `stride` points, with propagated errors.
! Usage: differences INPUT OUTPUT STRIDE
program differences
  implicit none
  integer, parameter :: dp = kind(1d0), most = 2000
  real(dp) :: energy(most), sigma(most), error(most), weights(3), h1, h2, d, s
  character(4096) :: input, output, word
  integer :: n, i, stride, status, unit, at(3)

  call get_command_argument(1, input)
  call get_command_argument(2, output)
  call get_command_argument(3, word)
  read (word, *) stride

  open (newunit=unit, file=input, status="old")
  read (unit, *)
  do n = 0, most - 1
    read (unit, *, iostat=status) energy(n + 1), sigma(n + 1), error(n + 1)
    if (status /= 0) exit
  end do
  close (unit)
  if (n <= 2*stride) error stop "too few points for this stride"

  open (newunit=unit, file=output, status="replace")
  write (unit, "(a)") "energy_MeV,median,lower_68,upper_68,lower_95,upper_95"
  do i = 1, n
    at = min(max(i, 1 + stride), n - stride) + [-stride, 0, stride]  ! the ends repeat their neighbours
    h1 = energy(at(2)) - energy(at(1))
    h2 = energy(at(3)) - energy(at(2))
    weights = 2*energy(at)*[1/h1, -1/h1 - 1/h2, 1/h2]/(h1 + h2)
    d = sum(weights*sigma(at))
    s = norm2(weights*error(at))
    write (unit, "(es16.8, 5(',', es16.8))") energy(i), d, d - s, d + s, d - 1.96*s, d + 1.96*s
  end do
  close (unit)
end program
