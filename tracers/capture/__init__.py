"""What a program does outside any framework, recorded by hooks on the libraries that it imports."""
