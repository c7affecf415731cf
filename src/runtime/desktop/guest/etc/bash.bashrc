PS1='\[\e]0;Terminal\a\e[1;36m\]\w\[\e[0m\] \$ '
