module example/choosing

go 1.19
