from fastnlg.compat.sacrebleu.sacrebleu import main

if __name__ == "__main__":
    main()
