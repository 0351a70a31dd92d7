CFLAGS = -O3 -march=native -ffp-contract=off
OBJECTS = main.o filters.o tone.o

retouch: $(OBJECTS)
	$(CC) $(OBJECTS) -o $@ -lm

%.o: %.c
	$(CC) $(CFLAGS) -MMD -c $< -o $@

clean:
	rm -f retouch *.o *.d

-include $(OBJECTS:.o=.d)
