// A crowd of up to 32 things, stored so that one operation acts on all of them.
//
// An array of 32 structs would make every rule a loop, and the CPU would pay for each turn of
// it. Here a yes-or-no property is one word, with a bit for each slot, and a number is four
// such words, one for each of its bits:
//
//     slot   31 30 29 ...
//     x[0]    0  1  1
//     x[1]    0  1  0         slot 31 holds 0, slot 30 holds 3, and slot 29 holds 9
//     x[2]    0  0  0
//     x[3]    0  0  1
//
// The card gets the same gates either way. Newcomers enter at slot 31 and push the others down,
// so the lower a slot, the older its occupant.
package seaquest_crowd_pkg;

  localparam int SLOTS = 32;

  typedef logic [SLOTS-1:0] set_t;
  typedef set_t [3:0] numbers_t;

  function automatic set_t all_if(logic condition);
    return {SLOTS{condition}};
  endfunction

  // The same number in every slot.
  function automatic numbers_t all(logic [3:0] value);
    for (int b = 0; b < 4; b++) all[b] = all_if(value[b]);
  endfunction

  // The slots that hold `value`.
  function automatic set_t equal(numbers_t numbers, logic [3:0] value);
    equal = '1;
    for (int b = 3; b >= 0; b--) equal &= numbers[b] ^ all_if(!value[b]);
  endfunction

  // Each slot's own `condition ? if_true : if_false`.
  function automatic numbers_t pick(set_t condition, numbers_t if_true, numbers_t if_false);
    for (int b = 0; b < 4; b++) pick[b] = condition & if_true[b] | ~condition & if_false[b];
  endfunction

  // Changes the numbers of `who` by one: upwards in the slots of `up`, otherwise downwards.
  function automatic numbers_t count(numbers_t numbers, set_t who, set_t up);
    set_t carry = who;
    for (int b = 0; b < 4; b++) begin
      count[b] = numbers[b] ^ carry;
      carry &= count[b] ^ up;
    end
  endfunction

  // The oldest member of a set alone, if it has any.
  function automatic set_t oldest(set_t members);
    return members & -members;
  endfunction

endpackage
