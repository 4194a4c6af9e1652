Sparse
slnrs          i 3 1 1
(2I2) (1I2) (1I2)
 1 2
 2
 9
