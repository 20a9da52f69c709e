module example/go-runner

go 1.19
