"""Find faces, align them, and paste a perturbation back."""
