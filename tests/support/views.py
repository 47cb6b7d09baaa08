"""An env whose view only NumPy can show."""

from support.tic_tac_toe import TicTacToe

from fpga_gym_core import View


class Negative(View):
    def show(self, columns):
        return ~columns[0], *columns[1:]


class Inverted(TicTacToe):
    def view(self):
        names = "action", "obs", "info", "players", "turns"
        return Negative(**{name: getattr(self.design, name) for name in names})
