Dense
rhsrd case 1   r 2 2 4
(4F4.1)
 1.0 2.0 3.0 4.0
